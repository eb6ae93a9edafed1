package import Foundation
package import HallmarkCrypto
package import HallmarkWire

/// One attested key, as stored.
package struct Instance: Sendable, Equatable {
    package let id: InstanceID
    package let enrolment: Enrolment
    package let counters: CounterWindow
    package let lastReport: Report

    package init(id: InstanceID, enrolment: Enrolment, counters: CounterWindow, lastReport: Report) {
        self.id = id
        self.enrolment = enrolment
        self.counters = counters
        self.lastReport = lastReport
    }
}

/// What an attestation established. It never changes.
package struct Enrolment: Sendable, Equatable {
    package let appID: String
    package let publicKey: Data
    package let authKey: Data?
    package let account: String?
    package let environment: AppAttestEnvironment
    package let category: ValidationCategory?
    /// The OS version in Apple's certificate.
    package let certifiedOSVersion: String?
    /// Kept so that a key found to be leaked later can stop the instances under it.
    package let chainKeyHashes: [Data]
    package let hasValidReceipt: Bool
    package let time: Date

    package init(
        appID: String, publicKey: Data, authKey: Data?, account: String?, environment: AppAttestEnvironment,
        category: ValidationCategory?, certifiedOSVersion: String?, chainKeyHashes: [Data], hasValidReceipt: Bool,
        time: Date
    ) {
        self.appID = appID
        self.publicKey = publicKey
        self.authKey = authKey
        self.account = account
        self.environment = environment
        self.category = category
        self.certifiedOSVersion = certifiedOSVersion
        self.chainKeyHashes = chainKeyHashes
        self.hasValidReceipt = hasValidReceipt
        self.time = time
    }

    /// A development build could have named any auth key, so a key that one attested stays its own for good.
    var isDevelopment: Bool { environment == .development || category == .development }
}

/// What one admitted assertion said.
package struct Report: Sendable, Equatable {
    package let device: Device
    package let signals: [String]
    package let category: ValidationCategory?
    package let time: Date

    package init(device: Device, signals: [String], category: ValidationCategory?, time: Date) {
        self.device = device
        self.signals = signals
        self.category = category
        self.time = time
    }
}
