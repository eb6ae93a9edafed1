import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkWire

extension Command {
    static let blockClass = Command(
        name: "block", summary: "Add one vulnerable class to the policy in force.", operand: "ID",
        options: [
            Option(
                "model", "PATTERN", repeatable: true,
                help: "Such as iPhone10,3, 'iPhone10,*' or 'Pixel 6*', or '*' for all. Repeatable."),
            Option(
                "os", "NAME", repeatable: true, help: "Such as iOS or Android. By default, all of Apple's. Repeatable."),
            Option(
                "fixed-in", "VERSION", repeatable: true,
                help:
                    "A version with the fix, such as 17.7.2, or Android's patch level. Repeatable."
            ),
            Option("grace-until", "DATE", help: "Only flag until this date, such as 2027-01-31."),
            Option("reference", "URL", repeatable: true, help: "Where the flaw is described. Repeatable."),
            Option("replace", help: "Replace the class that has this ID."),
            Option("preview", help: "Only say what it would do."), force,
        ] + Option.ofAdmin,
        notes: """
            The new version is plain JSON; comments stay in the history.

            Examples:
              hallmark policy block CVE-2019-8900 --model 'iPhone10,*'
              hallmark policy block old-pixels --os Android --model 'Pixel 6*' --fixed-in 2026-06
            """
    ) { arguments in
        let id = try arguments.requiredOperand("the class, such as CVE-2019-8900")
        guard arguments.has("model") else { throw UsageError("Give --model, such as 'iPhone10,*', or '*' for all.") }
        var added: [String: JSONValue] = ["id": .string(id)]
        for (option, field) in [
            ("model", "models"), ("os", "os"), ("fixed-in", "fixed_in"), ("reference", "references"),
        ] where arguments.has(option) {
            added[field] = .list(arguments.all(option).map(JSONValue.string))
        }
        added["grace_until"] = arguments["grace-until"].map(JSONValue.string)

        let current = try await arguments.adminClient().call(
            "GET", "/v1/admin/policy/versions/current", as: PolicyText.self)
        guard case .object(var document) = try Policy.document(in: Data(current.source.utf8)) else {
            throw Problem(.malformed, "The policy in force is not an object.")
        }
        let classes: [JSONValue] =
            switch document["vulnerable_classes"] {
            case .list(let classes): classes
            case .null, nil: []
            case let one?: [one]
            }
        let others = classes.filter { if case .object(let fields) = $0 { fields["id"] != .string(id) } else { true } }
        guard others.count == classes.count || arguments.has("replace") else {
            throw UsageError("The policy has a class \(id.quoted) already. Choose another ID, or add --replace.")
        }
        document["vulnerable_classes"] = .list(others + [.object(added)])
        let indented = Data(try JSON.prettyText(document).utf8)
        let source = indented.count <= Limits.policy ? indented : try JSON.encode(document)
        try Limits.require(source.count, atMost: Limits.policy, for: "The policy with this class, as compact JSON,")
        if arguments.has("preview") { return try await preview(source, arguments) }
        return try await apply(source, replacing: current.version, note: "block \(id)", arguments)
    }
}
