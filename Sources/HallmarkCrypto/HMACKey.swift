import CHallmarkOpenSSL
package import Foundation

/// HMAC-SHA-256 under one key. Keying a context costs more than using it, so each use copies a keyed context.
final class HMACKey: @unchecked Sendable {
    private let keyed: OpaquePointer

    init(key: [UInt8]) throws { keyed = try require(hallmark_hmac_sha256_new(key, key.count)) }

    deinit { EVP_MAC_CTX_free(keyed) }

    func tag(for message: Data) throws -> [UInt8] {
        let context = try require(EVP_MAC_CTX_dup(keyed))
        defer { EVP_MAC_CTX_free(context) }
        var tag = [UInt8](repeating: 0, count: 32)
        var length = 0
        try require(message.withBytes { EVP_MAC_update(context, $0, $1) })
        try require(EVP_MAC_final(context, &tag, &length, tag.count))
        return tag
    }
}

/// For a key that another party holds too, and which therefore cannot be derived.
package func hmacSHA256(_ message: Data, key: Data) throws -> Data {
    Data(try HMACKey(key: [UInt8](key)).tag(for: message))
}
