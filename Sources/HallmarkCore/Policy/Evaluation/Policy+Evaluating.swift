package import Foundation
package import HallmarkWire

/// These are pure functions, so the same code decides a request and previews a policy.
extension Policy {
    /// The rules are those of the platform that the instance enrolled with, whatever OS it reports. A preview turns
    /// `honouringGrace` off, to learn what happens once every grace date has passed.
    package func evaluate(_ instance: Instance, at now: Date, honouringGrace: Bool = true) -> PolicyResult {
        let platform = instance.enrolment.attributes.platform
        var evaluator = PolicyEvaluator(section: section(for: instance.enrolment.appID, on: platform), now: now)
        evaluator.honoursGrace = honouringGrace
        return Self.evaluate(instance, with: &evaluator)
    }

    /// Whether only Apple's certificate holds back a phone that reports an update. The certificate never changes, so
    /// the phone needs a new key, whose certificate then decides.
    func newKeyMayPass(for instance: Instance, at now: Date) -> Bool {
        guard let apple = instance.enrolment.attributes.apple, let device = instance.lastReport?.device else {
            return false
        }
        var evaluator = PolicyEvaluator(section: section(for: instance.enrolment.appID), now: now)
        guard evaluator.judgesCertifiedOS else { return false }
        let atEnrolment = instance.state.enrolledOSVersion ?? apple.certifiedOSVersion ?? instance.baseline?.osVersion
        guard Version(reported: device.osVersion) > Version(reported: atEnrolment ?? "") else { return false }
        evaluator.judgesCertifiedOS = false
        return Self.evaluate(instance, with: &evaluator).denial == nil
    }

    private static func evaluate(_ instance: Instance, with evaluator: inout PolicyEvaluator) -> PolicyResult {
        let device = instance.lastReport?.device
        if let device, let baseline = instance.baseline { evaluator.check(device, against: baseline) }
        evaluator.checkRate(of: instance.activity)
        evaluator.checkUsage(of: instance)
        evaluator.checkSignals(instance.lastReport?.signals ?? [])
        switch instance.enrolment.attributes {
        case .apple(let attributes):
            evaluator.check(attributes, of: device, certifiedSystem: instance.state.certifiedSystem)
            evaluator.checkCounter(in: instance.activity)
        case .android(let attributes):
            evaluator.check(attributes, of: device)
        }
        return evaluator.result
    }

    /// Evaluates the OS in a new certificate of Apple's, which names no model.
    package func evaluate(_ system: CertifiedOS, of appID: String, at now: Date) -> PolicyResult {
        var evaluator = PolicyEvaluator(section: section(for: appID), now: now)
        evaluator.checkAppleSystem(system.name.lowercased(), system.version, model: "")
        return evaluator.result
    }

    /// Evaluates one of Apple's devices that has no instance.
    package func evaluate(_ device: Device, of appID: String, at now: Date) -> PolicyResult {
        var evaluator = PolicyEvaluator(section: section(for: appID), now: now)
        evaluator.checkAppleDevice(device)
        return evaluator.result
    }
}
