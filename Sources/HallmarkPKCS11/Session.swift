import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkWire

/// One PKCS#11 session, which does one operation at a time.
struct Session {
    private let library: Library
    private let handle: Library.Handle
    private var privateKeys: [HSMKey: Library.Handle] = [:]

    init(library: Library, slot: Library.Handle) throws {
        self.library = library
        handle = try library.openSession(in: slot)
    }

    mutating func examineKey(labelled label: String) throws -> (key: HSMKey, isExtractable: Bool) {
        let point = try? library.point(ofPublicKey: find(label, isPrivate: false), in: handle)
        let privateKey = try find(label, isPrivate: true)
        guard let point, (try? PublicKey(point: point)) != nil else {
            throw HSMError(
                "The HSM must have one public P-256 key labelled \(label.quoted). Make a key pair on prime256v1.")
        }
        let key = HSMKey(label: label, point: point)
        try requireMatch(privateKey, key)
        return (key, try library.isExtractable(privateKey, in: handle))
    }

    mutating func sign(digest: Data, with key: HSMKey) throws -> Data {
        if let known = privateKeys[key] { return try library.sign(digest: digest, with: known, in: handle) }
        let found = try find(key.label, isPrivate: true)
        try requireMatch(found, key)
        privateKeys[key] = found
        return try library.sign(digest: digest, with: found, in: handle)
    }

    /// A label can be given to another key, whose tokens every backend would refuse.
    private func requireMatch(_ privateKey: Library.Handle, _ key: HSMKey) throws {
        let digest = sha256(HSMKey.checkMessage)
        let signature = try library.sign(digest: digest, with: privateKey, in: handle)
        guard try PublicKey(point: key.point).isValid(rawSignature: signature, forDigest: digest) else {
            throw HSMError(
                "The HSM's private key \(key.label.quoted) does not match the public key of that name. "
                    + "Restore it, or rotate to a key with a new label.")
        }
    }

    private func find(_ label: String, isPrivate: Bool) throws -> Library.Handle {
        let keys = try library.keys(labelled: label, isPrivate: isPrivate, in: handle)
        guard let key = keys.first else {
            throw HSMError("The HSM has no private key labelled \(label.quoted). Make it, or correct signing.key.")
        }
        guard keys.count == 1 else {
            throw HSMError("The HSM has several keys labelled \(label.quoted). Give each key its own label.")
        }
        return key
    }
}
