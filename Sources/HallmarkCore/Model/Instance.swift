package import Foundation
package import HallmarkCrypto
package import HallmarkWire

/// One attested key, as stored.
package struct Instance: Sendable, Equatable {
    package let id: InstanceID
    package var enrolment: Enrolment
    package var counters: CounterWindow
    package var activity: Activity
    /// The backend's opaque ID of the user that the instance is linked to.
    package var account: String?
    /// Nil if the key has only been used through a backend's own protocol.
    package var lastReport: Report?
    package var baseline: Baseline?
    /// When the instance last got a token by registering or renewing.
    package var grantedAt: Date?
    package var revokedAt: Date?
    package var lastRefusal: RecordedRefusal?
    package var state = InstanceState()
    /// How many instances a backend has vouched for under its account. It is 0 unless this is one of them.
    package var accountInstances = 0

    package init(id: InstanceID, enrolment: Enrolment, counters: CounterWindow, activity: Activity) {
        self.id = id
        self.enrolment = enrolment
        self.counters = counters
        self.activity = activity
    }

    /// The kind of token that the instance's latest build gets.
    package var kind: TokenKind { enrolment.kind(usedBy: lastReport?.build) }

    func requirePlatform(_ claimed: Platform) throws {
        let platform = enrolment.attributes.platform
        if platform == claimed { return }
        throw Problem(
            .wrongApp,
            "This instance enrolled with \(platform.name), so it cannot use \(claimed.name)'s evidence or routes.")
    }

    package func requireAccount(_ claimed: String?) throws {
        guard let account, let claimed else { return }
        if account.hasSameBytes(as: claimed) { return }
        throw Problem(
            .accountMismatch,
            "This instance is linked to another account. Use a key for each account, or have an admin unlink it.")
    }
}

/// What a registration or a renewal said about its phone.
package struct Report: Sendable, Equatable {
    package let device: Device
    package let signals: [String]
    package let build: BuildAttributes
    package let time: Date

    package init(device: Device, signals: [String], build: BuildAttributes, time: Date) {
        self.device = device
        self.signals = signals
        self.build = build
        self.time = time
    }
}

/// The first model and the highest OS version that an instance has reported. A denied renewal never changes them.
package struct Baseline: Sendable, Equatable {
    package let model: String
    package var osVersion: String

    package init(model: String, osVersion: String) {
        self.model = model
        self.osVersion = osVersion
    }
}

/// The refusal of a request that was authenticated as the instance's.
package struct RecordedRefusal: Sendable, Equatable, Codable {
    package let code: ErrorCode
    package let detail: String
    /// The route or the guard.
    package let place: String
    package let time: Date

    private enum CodingKeys: String, CodingKey { case code, detail, place, time }

    package init(code: ErrorCode, detail: String, place: String, time: Date) {
        self.code = code
        self.detail = detail
        self.place = place
        self.time = time
    }
}

/// The record of a deleted instance. If its key enrols again, its old counters stay used and a revocation stays.
package struct Tombstone: Sendable, Equatable {
    package var counter: UInt32
    package var revokedAt: Date?
    package let deletedAt: Date

    package init(counter: UInt32, revokedAt: Date?, deletedAt: Date) {
        self.counter = counter
        self.revokedAt = revokedAt
        self.deletedAt = deletedAt
    }
}
