import CHallmarkOpenSSL
package import Foundation

package enum Digest: Sendable {
    case sha256, sha384

    // Fetched once: OpenSSL 3 otherwise looks the algorithm up on every use.
    nonisolated(unsafe) private static let fetchedSHA256 = EVP_MD_fetch(nil, "SHA256", nil)
    nonisolated(unsafe) private static let fetchedSHA384 = EVP_MD_fetch(nil, "SHA384", nil)

    var algorithm: OpaquePointer? { self == .sha256 ? Self.fetchedSHA256 : Self.fetchedSHA384 }

    package func of(_ message: Data) -> Data {
        var digest = Data(count: self == .sha256 ? 32 : 48)
        let status = digest.withUnsafeMutableBytes { output in
            message.withBytes { EVP_Digest($0, $1, output.baseAddress, nil, algorithm, nil) }
        }
        // No input can make this fail. Continuing with a digest of zeros would accept forgeries.
        precondition(status == 1, "OpenSSL cannot compute SHA-2. Check its installation and openssl.cnf.")
        return digest
    }
}

package func sha256(_ message: Data) -> Data { Digest.sha256.of(message) }

package func randomBytes(_ count: Int) throws -> Data {
    var bytes = [UInt8](repeating: 0, count: count)
    try require(RAND_bytes(&bytes, Int32(count)))
    return Data(bytes)
}
