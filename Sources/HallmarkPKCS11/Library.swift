import CHallmarkPKCS11
import Foundation
import HallmarkCore
import HallmarkWire

/// A loaded PKCS#11 library. Every call may block, and only this file touches its pointers.
struct Library: @unchecked Sendable {
    typealias Handle = pkcs11_number

    /// The token refused the PIN. Another try could lock it.
    struct PINRefused: Error {
        let result: pkcs11_result
    }

    struct Token {
        let slot: Handle
        let label: String
        let locksAfterOneWrongPIN: Bool
    }

    private let functions: pkcs11_functions

    private static let slotLimit = 1024
    private static let attributeLimit = 256

    /// The library stays loaded, because some start threads that outlive `C_Finalize`.
    init(path: String) throws {
        guard let library = dlopen(path, RTLD_NOW | RTLD_LOCAL) else {
            let cause = dlerror().map { String(cString: $0) } ?? path
            throw HSMError("Cannot load signing.module: \(cause.printable). Give the path of the HSM's library.")
        }
        let notPKCS11 = HSMError("\(path.printable) is not a PKCS#11 library. Correct signing.module.")
        guard let symbol = dlsym(library, "C_GetFunctionList") else { throw notPKCS11 }
        typealias GetList = @convention(c) (UnsafeMutablePointer<UnsafePointer<pkcs11_functions>?>) -> pkcs11_result
        var list: UnsafePointer<pkcs11_functions>?
        try Self.check(unsafeBitCast(symbol, to: GetList.self)(&list), "C_GetFunctionList")
        guard let list else { throw notPKCS11 }
        functions = list.pointee
    }

    func initialize() throws {
        var options = pkcs11_options()
        options.flags = Handle(CKF_OS_LOCKING_OK)
        let result = functions.C_Initialize(&options)
        if result == CKR_CRYPTOKI_ALREADY_INITIALIZED { return }
        try Self.check(result, "C_Initialize")
    }

    /// Ends every session. No other call may be under way.
    func finalize() { _ = functions.C_Finalize(nil) }

    /// A slot whose token cannot be read is left out, so that it does not hide the others.
    func tokens() throws -> [Token] {
        var slots = [Handle](repeating: 0, count: Self.slotLimit)
        var count = Handle(slots.count)
        try Self.check(functions.C_GetSlotList(1, &slots, &count), "C_GetSlotList")
        return slots.prefix(Int(clamping: count)).compactMap { slot in
            var info = pkcs11_token_info()
            guard functions.C_GetTokenInfo(slot, &info) == CKR_OK else { return nil }
            let label = withUnsafeBytes(of: info.label) { String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self) }
            return Token(
                slot: slot, label: label.trimmed,
                locksAfterOneWrongPIN: info.flags & Handle(CKF_USER_PIN_FINAL_TRY) != 0)
        }
    }

    func openSession(in slot: Handle) throws -> Handle {
        var session: Handle = 0
        try Self.check(functions.C_OpenSession(slot, Handle(CKF_SERIAL_SESSION), nil, nil, &session), "C_OpenSession")
        return session
    }

    /// One login covers all of the process's sessions.
    func logIn(_ session: Handle, pin: String) throws {
        let result = functions.C_Login(session, Handle(CKU_USER), pin, Handle(pin.utf8.count))
        if result == CKR_USER_ALREADY_LOGGED_IN { return }
        if (Handle(CKR_PIN_INCORRECT)...Handle(CKR_PIN_LOCKED)).contains(result) { throw PINRefused(result: result) }
        try Self.check(result, "C_Login")
    }

    /// Returns at most two keys, which is enough to tell that a label is ambiguous.
    func keys(labelled label: String, isPrivate: Bool, in session: Handle) throws -> [Handle] {
        var kind = Handle(isPrivate ? CKO_PRIVATE_KEY : CKO_PUBLIC_KEY)
        var name = Array(label.utf8)
        return try withUnsafeMutableBytes(of: &kind) { kind in
            try name.withUnsafeMutableBytes { name in
                var search = [Self.attribute(Handle(CKA_CLASS), kind), Self.attribute(Handle(CKA_LABEL), name)]
                try Self.check(functions.C_FindObjectsInit(session, &search, 2), "C_FindObjectsInit")
                defer { _ = functions.C_FindObjectsFinal(session) }
                var found: [Handle] = [0, 0]
                var count: Handle = 0
                try Self.check(functions.C_FindObjects(session, &found, 2, &count), "C_FindObjects")
                return Array(found.prefix(Int(clamping: count)))
            }
        }
    }

    /// The standard wraps the point in a DER octet string, but some tokens do not.
    func point(ofPublicKey key: Handle, in session: Handle) throws -> Data {
        let value = try read(Handle(CKA_EC_POINT), of: key, in: session)
        return value.count == 67 ? Data(value.dropFirst(2)) : value
    }

    func isExtractable(_ key: Handle, in session: Handle) throws -> Bool {
        try read(Handle(CKA_EXTRACTABLE), of: key, in: session) != Data([0])
    }

    /// Returns r and s, of 32 bytes each.
    func sign(digest: Data, with key: Handle, in session: Handle) throws -> Data {
        var mechanism = pkcs11_mechanism(type: Handle(CKM_ECDSA), parameter: nil, length: 0)
        try Self.check(functions.C_SignInit(session, &mechanism, key), "C_SignInit")
        var signature = [UInt8](repeating: 0, count: 64)
        var length = Handle(signature.count)
        try Self.check(functions.C_Sign(session, Array(digest), Handle(digest.count), &signature, &length), "C_Sign")
        guard length == 64 else { throw HSMError("The HSM's signature has \(length) bytes, not 64. Use a P-256 key.") }
        return Data(signature)
    }

    private func read(_ type: Handle, of object: Handle, in session: Handle) throws -> Data {
        var value = [UInt8](repeating: 0, count: Self.attributeLimit)
        let length = try value.withUnsafeMutableBytes { buffer in
            var attribute = Self.attribute(type, buffer)
            try Self.check(functions.C_GetAttributeValue(session, object, &attribute, 1), "C_GetAttributeValue")
            return Int(clamping: attribute.length)
        }
        return Data(value.prefix(length))
    }

    private static func attribute(_ type: Handle, _ value: UnsafeMutableRawBufferPointer) -> pkcs11_attribute {
        pkcs11_attribute(type: type, value: value.baseAddress, length: Handle(value.count))
    }

    private static func check(_ result: pkcs11_result, _ call: String) throws {
        guard result != CKR_OK else { return }
        throw HSMError(
            "The HSM answered \(call) with error 0x\(String(result, radix: 16)). "
                + "Check that it is running and reachable, and that the key is a P-256 key that may sign.")
    }
}
