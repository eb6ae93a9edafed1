import Foundation
import HallmarkTestSupport

/// Someone with a real phone, who sends all that they can.
final class Attacker {
    enum Kind: String, CaseIterable {
        case botnet = "A token shared by 200 networks"
        case signer = "A phone that signs on demand"
        case farm = "A farm that reinstalls, with one account"
        case farmOfAccounts = "The same, with a new account each time"
        case patient = "A patient one, under every threshold"
    }

    let kind: Kind
    private(set) var requests = 0
    private(set) var payments = 0
    /// By the attacker's own count, under the default thresholds.
    private(set) var crossedAt: Int?
    private(set) var flaggedAt: Int?
    private(set) var flags = Set<String>()

    private let service: SimulatedService
    private var phone: SimulatedPhone
    private var installs = 1
    private var paymentsOfInstall = 0
    private var idleUntil = 0
    private var needsReinstall = false

    private static let reinstallSeconds = 300

    init(_ kind: Kind, on service: SimulatedService) throws {
        self.kind = kind
        self.service = service
        phone = try SimulatedPhone(on: service, isAndroid: kind == .signer, from: Self.address(0))
    }

    /// Acts for one step of two seconds.
    func act(at second: Int) throws {
        guard second >= idleUntil else { return }
        switch kind {
        case .botnet:
            for _ in 0..<8 where second >= idleUntil { try browse(from: requests % 200, at: second) }
            if requests > 20 { crossedAt = crossedAt ?? second }
        case .signer:
            for _ in 0..<5 where second >= idleUntil { try pay(at: second) }
            if payments > 3600 { crossedAt = crossedAt ?? second }
        case .farm, .farmOfAccounts:
            try farm(at: second)
        case .patient:
            for _ in 0..<3 where second >= idleUntil { try browse(from: requests % 15, at: second) }
            if second % 4 == 0 { try pay(at: second) }
        }
        flags.formUnion(phone.flags)
        // A policy that denies a finding gives no flag.
        if !phone.flags.isEmpty || phone.refusals.contains("risk_denied") { flaggedAt = flaggedAt ?? second }
    }

    /// Each install is worth 20 payments to it, and it waits if that is all that a guard asks.
    private func farm(at second: Int) throws {
        if needsReinstall {
            phone = try SimulatedPhone(on: service, isAndroid: false, from: Self.address(0))
            (installs, paymentsOfInstall, needsReinstall) = (installs + 1, 0, false)
        }
        let code = try pay(at: second)
        guard paymentsOfInstall == 20 || code != nil && code != "too_new" else { return }
        (idleUntil, needsReinstall) = (second + Self.reinstallSeconds, true)
    }

    private func browse(from network: Int, at second: Int) throws {
        if try phone.browse(from: Self.address(network)) == nil { requests += 1 } else { idleUntil = second + 60 }
    }

    @discardableResult
    private func pay(at second: Int) throws -> String? {
        let account = kind == .farmOfAccounts ? "farm-\(installs)" : kind.rawValue
        let code = try phone.pay(as: account, from: Self.address(0))
        if code == nil {
            payments += 1
            paymentsOfInstall += 1
        } else if kind != .patient {
            idleUntil = second + 60
        }
        return code
    }

    private static func address(_ network: Int) -> String { "198.18.\(network).7" }
}
