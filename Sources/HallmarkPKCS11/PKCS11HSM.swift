package import Foundation
package import HallmarkCore
import HallmarkCrypto

/// Signs in a PKCS#11 token. Its calls block, so they run on threads of their own and never delay a guard's check.
///
/// The library is loaded at the first call. A process may have only one of these for each library.
package final class PKCS11HSM: HSM {
    /// Only its own queue touches its session.
    private final class SessionWorker: Worker, @unchecked Sendable {
        let queue = DispatchQueue(label: "hallmark.pkcs11")
        private var open: (session: Session, login: Int)?

        func withSession<Value>(under login: Connection.Login, _ work: (inout Session) throws -> Value) throws -> Value
        {
            let current = open?.login == login.number ? open?.session : nil
            var session = try current ?? Session(library: login.library, slot: login.slot)
            defer { open = (session, login.number) }
            return try work(&session)
        }
    }

    package let tokenLabel: String
    package let wantedKeyLabel: String?
    private let connection: Connection
    private let workers: WorkerPool<SessionWorker>
    /// This is not the request's own deadline, whose expiry would tell guards that the database is silent.
    private let deadline = DatabaseDeadline()

    private static let sessions = 8
    private static let tooSlow = HSMError("The HSM did not answer in time. Check it and its network.")

    package init(_ settings: PKCS11Settings) {
        tokenLabel = settings.token
        wantedKeyLabel = settings.key
        connection = Connection(settings)
        workers = WorkerPool((0..<Self.sessions).map { _ in SessionWorker() }, overload: Self.tooSlow)
    }

    package func examineKey(labelled label: String) async throws -> (key: HSMKey, isExtractable: Bool) {
        // No phone waits for this, and a first login can take several seconds.
        try await run(within: DatabaseDeadline(limit: .seconds(20))) { try $0.examineKey(labelled: label) }
    }

    package func sign(_ message: Data, with key: HSMKey) async throws -> Data {
        let digest = sha256(message)
        return try await run(within: deadline) { try $0.sign(digest: digest, with: key) }
    }

    private func run<Value: Sendable>(
        within deadline: DatabaseDeadline, _ work: @escaping @Sendable (inout Session) throws -> Value
    ) async throws -> Value {
        do {
            return try await deadline.bound {
                try await workers.runWithinDeadline { [connection] worker in
                    try connection.use { try worker.withSession(under: $0, work) }
                }
            }
        } catch let error as StoreError where error == DatabaseDeadline.expired {
            throw Self.tooSlow
        }
    }
}
