import Foundation
import HallmarkVerifier

/// What the console's inspector is told about one piece of evidence. Nothing is stored or marked as used.
struct InspectorReply: Encodable {
    struct Step: Encodable {
        let list: String
        let number: String
        let claim: String
        var outcome = "passed"
        var detail: String?
    }

    struct Cause: Encodable {
        let text: String
        let field: String?
        let value: String?
    }

    private var kind = ChainCase.kind
    private var missing: [String] = []
    private var statedAppID: String?
    private var valid = false
    private var code: ErrorCode?
    private var detail: String?
    private var steps: [Step] = []
    private var facts: [[String: JSONValue]] = []
    private var causes: [Cause] = []

    private enum CodingKeys: String, CodingKey {
        case kind, missing, valid, code, detail, steps, facts
        case statedAppID = "stated_app_id"
        case causes = "likely_causes"
    }

    /// `request` has the pasted text as `evidence`, and any of a case's fields to override.
    init(to request: [String: JSONValue], roots: TrustRoots, statusList: StatusList?, now: Date) throws {
        do {
            let fields = try CaseFields(request, of: "The body", besides: ["evidence", "challenge", "signers"])
            guard let pasted = try fields.read("evidence", "text", { $0 }) else {
                throw VerificationError(.malformed, "The body needs evidence: base64, a PEM chain, or a case in JSON.")
            }
            switch try PastedEvidence(parsing: Data(pasted.utf8)) {
            case .apple(var item):
                try item.override(with: fields)
                if let challenge = try fields.challenge() { (item.clientData, item.clientDataHash) = (challenge, nil) }
                kind = item.kind.rawValue
                missing = item.missingFields
                statedAppID = Inspection.statedAppID(in: item)
                if missing.isEmpty { report(try Inspection(of: item, roots: roots, now: now)) }
            case .android(var item):
                try item.override(with: fields)
                if let challenge = try fields.challenge() { (item.clientData, item.clientDataHash) = (challenge, nil) }
                report(try Inspection(of: item, roots: roots, statusList: statusList, now: now))
            }
        } catch let error as VerificationError {
            throw Problem(error.code == .tooLarge ? .tooLarge : .malformed, error.reason)
        }
    }

    private mutating func report(_ inspection: Inspection) {
        valid = inspection.failure == nil
        code = inspection.failure?.code
        detail = inspection.failure?.reason
        steps = inspection.lines.map { line in
            var step = Step(list: line.list, number: line.number, claim: line.claim)
            switch line.outcome {
            case .passed: break
            case .failed(let error): (step.outcome, step.detail) = ("failed", error.reason)
            case .skipped(let reason): (step.outcome, step.detail) = ("skipped", reason)
            }
            return step
        }
        facts = inspection.facts.map { ["name": .string($0.name), "value": $0.value] }
        causes = inspection.causes.map { Cause(text: $0.text, field: $0.fix?.field, value: $0.fix?.value) }
    }
}

extension CaseFields {
    /// The client data, if it is given as text.
    fileprivate func challenge() throws -> Data? {
        guard let challenge = try identifier("challenge") else { return nil }
        guard !has("client_data"), !has("client_data_hash") else {
            throw VerificationError(.malformed, "Give only one of challenge, client_data and client_data_hash.")
        }
        return Data(challenge.utf8)
    }
}
