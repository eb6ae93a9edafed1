import Foundation
import HallmarkCrypto
import HallmarkWire

/// The intermediates between one phone's leaves and the root. Their keys never change.
struct AndroidIssuers: Sendable, Codable {
    /// Everything that their certificates depend on.
    struct Plan: Sendable, Equatable {
        var isFactory: Bool
        var isStrongBox: Bool
        var serials: [String]
        /// Of the leaf's issuer. In a factory chain, of both intermediates.
        var validity: ClosedRange<Date>
        var isAuthority: Bool
    }

    let root: Identity
    private let attestationKey: PrivateKey
    private let middleKey: PrivateKey
    private let upperKey: PrivateKey
    /// ECDSA signatures differ each time, but a real phone sends the same bytes with each key.
    private let lastIssued = Locked<(plan: Plan, identities: [Identity])?>(nil)

    private enum CodingKeys: String, CodingKey {
        case root, attestationKey, middleKey, upperKey
    }

    init(root: Identity) throws {
        self.root = root
        attestationKey = try PrivateKey()
        middleKey = try PrivateKey()
        upperKey = try PrivateKey(curve: .p384)
    }

    /// The leaf's issuer comes first, and the root is left out.
    func identities(for plan: Plan) throws -> [Identity] {
        if let last = lastIssued.withLock({ $0 }), last.plan == plan { return last.identities }
        guard plan.serials.count == (plan.isFactory ? 2 : 3) else {
            throw Problem(.malformed, "The saved phone has too few serials. Make a new one.")
        }
        let identities = try plan.isFactory ? factoryIdentities(for: plan) : remoteIdentities(for: plan)
        lastIssued.withLock { $0 = (plan, identities) }
        return identities
    }

    private func factoryIdentities(for plan: Plan) throws -> [Identity] {
        func subject(_ key: PrivateKey) -> [NameAttribute] { [.title(plan.levelName), .serialNumber(key.label)] }
        let upper = try issue(subject(upperKey), plan.serials[1], upperKey, under: root, during: plan.validity)
        let batch = try issue(
            subject(attestationKey), plan.serials[0], attestationKey, under: upper, during: plan.validity,
            isAuthority: plan.isAuthority)
        return [batch, upper]
    }

    private func remoteIdentities(for plan: Plan) throws -> [Identity] {
        func subject(_ name: String) -> [NameAttribute] { [.organization("Hallmark Testing"), .commonName(name)] }
        let upper = try issue(subject("Droid CA2"), plan.serials[2], upperKey, under: root)
        let middle = try issue(subject("Droid CA3"), plan.serials[1], middleKey, under: upper)
        // Key 1 says how many certificates the phone was issued lately.
        let provisioningInfo = CBORWriter.map([(CBORWriter.integer(1), CBORWriter.integer(8))])
        let device = try issue(
            [.organization(plan.levelName), .commonName(attestationKey.label)], plan.serials[0], attestationKey,
            under: middle, during: plan.validity, isAuthority: plan.isAuthority,
            adding: [.android(30, provisioningInfo)])
        return [device, middle, upper]
    }

    private func issue(
        _ subject: [NameAttribute], _ serial: String, _ key: PrivateKey, under issuer: Identity,
        during validity: ClosedRange<Date> = TestAuthority.lifetime, isAuthority: Bool = true,
        adding more: [CertificateExtension] = []
    ) throws -> Identity {
        guard let magnitude = Data(hex: serial.count.isMultiple(of: 2) ? serial : "0" + serial) else {
            throw Problem(.malformed, "The serial \(serial.quoted) must be in hex.")
        }
        let constraints = isAuthority ? CertificateExtension.authority(pathLength: nil) : [.notAuthority, .signerUsage]
        let isP384 = issuer.key.point.count > 65
        return try Identity(
            subject: subject, serialNumber: ASN1Writer.integer(bigEndian: magnitude), key: key, issuer: issuer,
            validity: validity, digest: isP384 ? .sha384 : .sha256,
            extensions: CertificateExtension.keyIdentifiers(of: key, issuer: issuer) + constraints + more)
    }
}

extension AndroidIssuers.Plan {
    fileprivate var levelName: String { isStrongBox ? "StrongBox" : "TEE" }
}

extension PrivateKey {
    fileprivate var label: String { sha256(point).prefix(16).hex }
}
