import CHallmarkOpenSSL
package import Foundation
import HallmarkWire

/// PKCS #7 signed data with one signer, in BER or DER, that has been read and not yet trusted.
package final class SignedMessage {
    package let content: Data
    package let certificates: [Certificate]
    package let signer: Certificate
    private let handle: OpaquePointer

    package init(ber: Data) throws {
        let message = try ber.decoded(
            as: "PKCS #7", by: { d2i_CMS_ContentInfo(nil, &$0, $1) }, free: CMS_ContentInfo_free)
        do {
            (content, certificates, signer) = try Self.parts(of: message)
        } catch {
            CMS_ContentInfo_free(message)
            throw error
        }
        handle = message
    }

    deinit { CMS_ContentInfo_free(handle) }

    /// Whether `signer` signed `content`. It says nothing of who the signer is.
    package func hasValidSignature() throws -> Bool {
        // Naming the signer keeps OpenSSL from choosing another certificate than the one that we go on to trust.
        let signers = try require(hallmark_certificates_new())
        defer { hallmark_certificates_free(signers) }
        try require(hallmark_certificates_push(signers, signer.handle))
        let flags = CMS_BINARY | CMS_NOINTERN | CMS_NO_SIGNER_CERT_VERIFY
        return isAccepted(CMS_verify(handle, signers, nil, nil, nil, UInt32(flags)))
    }

    private static func parts(of message: OpaquePointer) throws -> (Data, [Certificate], Certificate) {
        guard OBJ_obj2nid(CMS_get0_type(message)) == NID_pkcs7_signed, hallmark_signer_count(message) == 1,
            let content = Data(asn1: CMS_get0_content(message)?.pointee)
        else { throw CryptoError("is not signed data with content and one signer") }

        let list = CMS_get1_certs(message)
        defer { hallmark_certificates_free_all(list) }
        guard hallmark_certificates_count(list) <= Limits.chainLength else {
            throw CryptoError("has more than \(Limits.chainLength) certificates")
        }
        let certificates = try Certificate.all(in: list)
        let signerInfo = hallmark_first_signer(message)
        guard let signer = certificates.first(where: { CMS_SignerInfo_cert_cmp(signerInfo, $0.handle) == 0 }) else {
            throw CryptoError("lacks its signer's certificate")
        }
        return (content, certificates, signer)
    }
}
