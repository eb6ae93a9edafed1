import CHallmarkOpenSSL
import Foundation

struct BenchmarkError: Error, CustomStringConvertible {
    let description: String
}

/// One bare signature verification: OpenSSL alone, with the key, the context and the digest all made beforehand.
final class Floor {
    private let key: OpaquePointer?
    private let context: OpaquePointer?
    private let digest: [UInt8] = (0..<32).map { _ in .random(in: .min ... .max) }
    private var signature = [UInt8](repeating: 0, count: 128)

    init(curve: String) throws {
        key = hallmark_generate_ec_key(curve)
        context = EVP_PKEY_CTX_new_from_pkey(nil, key, nil)
        var length = signature.count
        guard EVP_PKEY_sign_init(context) == 1, EVP_PKEY_sign(context, &signature, &length, digest, digest.count) == 1,
            EVP_PKEY_verify_init(context) == 1
        else { throw BenchmarkError(description: "OpenSSL cannot sign on \(curve)") }
        signature.removeSubrange(length...)
    }

    deinit {
        EVP_PKEY_CTX_free(context)
        EVP_PKEY_free(key)
    }

    func verify() throws {
        guard EVP_PKEY_verify(context, signature, signature.count, digest, digest.count) == 1 else {
            throw BenchmarkError(description: "the floor's signature does not verify")
        }
    }
}
