import Foundation
import HallmarkCore
import HallmarkWire

/// The process's login to one token. After any error, the next call starts the library again and logs in again,
/// which is the only fix that works after a remote token has restarted.
final class Connection: @unchecked Sendable {
    struct Login {
        let library: Library
        let slot: Library.Handle
        /// Sessions that were opened under another number have ended.
        let number: Int
    }

    private let settings: PKCS11Settings
    /// Calls share this queue. Logging in has it alone, because `C_Finalize` must not overlap another call.
    private let gate = DispatchQueue(label: "hallmark.pkcs11.gate", attributes: .concurrent)
    private var library: Library?
    private var login: Login?
    private var logins = 0
    private var failure: (error: any Error, retryAt: TimeInterval)?

    private static let retryInterval: TimeInterval = 0.5

    init(_ settings: PKCS11Settings) { self.settings = settings }

    /// This blocks.
    func use<Value>(_ work: (Login) throws -> Value) throws -> Value {
        while true {
            var used: Int?
            do {
                let value: Value? = try gate.sync {
                    guard let login else { return nil }
                    used = login.number
                    return try work(login)
                }
                if let value { return value }
            } catch {
                gate.sync(flags: .barrier) { if login?.number == used { login = nil } }
                throw error
            }
            try gate.sync(flags: .barrier) { try logInIfNeeded() }
        }
    }

    private func logInIfNeeded() throws {
        guard login == nil else { return }
        if let failure, systemUptime() < failure.retryAt { throw failure.error }
        do {
            login = try logIn()
        } catch let refusal as Library.PINRefused {
            let error = HSMError(
                "The HSM refused the PIN, with error 0x\(String(refusal.result, radix: 16)). This process will not try "
                    + "it again, because that could lock the HSM. Correct \(PKCS11Settings.pinVariable), and restart.")
            failure = (error, .infinity)
            throw error
        } catch {
            failure = (error, systemUptime() + Self.retryInterval)
            throw error
        }
    }

    private func logIn() throws -> Login {
        let pin = try settings.requiredPIN()
        library?.finalize()
        let library = try library ?? Library(path: settings.module)
        self.library = library
        try library.initialize()
        let token = try findToken(in: library)
        // A supervisor may restart a process with a wrong PIN many times.
        guard !token.locksAfterOneWrongPIN else {
            throw HSMError(
                "One more wrong PIN would lock the HSM, so none was tried. Log in once with the HSM's own tool.")
        }
        try library.logIn(library.openSession(in: token.slot), pin: pin.value)
        logins += 1
        return Login(library: library, slot: token.slot, number: logins)
    }

    private func findToken(in library: Library) throws -> Library.Token {
        let tokens = try library.tokens()
        if let token = tokens.first(where: { $0.label == settings.token }) { return token }
        let labels = tokens.map(\.label).filter { !$0.isEmpty }.prefix(10).map(\.quoted).joined(separator: ", ")
        throw HSMError(
            "The HSM has no token labelled \(settings.token.quoted). It has \(labels.isEmpty ? "none" : labels). "
                + "Check that it is running, and check signing.token.")
    }
}
