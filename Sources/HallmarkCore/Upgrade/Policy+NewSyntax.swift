import Foundation
import HallmarkWire

extension Policy {
    /// Describes the first part of a valid policy that the previous release cannot parse. Such a policy makes that
    /// release answer every request with 503.
    static func firstNewSyntax(in source: Data) throws -> String? {
        if JSON.hasUnicodeSpaces(source) {
            return "A no-break space or another Unicode space between the policy's values"
        }
        let policy = try PolicyValue(json: document(in: source), place: "")
        let guardFields = try policy.list("guards").flatMap { try $0.entries() }.flatMap { try $0.value.entries() }
        if let field = guardFields.first(where: { $0.name != "mode" }) { return field.value.place }
        if let place = try firstNewRule(in: policy) { return place }
        let texts = try freeTexts(in: policy)
        guard let text = texts.first(where: { (try? $0.label(atMost: 1024)) == nil }) else { return nil }
        return "\(text.place), which is empty or holds a line break or an invisible character,"
    }

    /// An Android app's section counts whatever it holds, because rules that name no OS there mean Android only from
    /// this release.
    private static func firstNewRule(in policy: PolicyValue) throws -> String? {
        let apps = try policy.members(of: "apps")
        if let app = apps.first(where: { Platform(appID: $0.name) == .android }) { return app.value.place }
        let findings = (Finding.Kind.ofAndroid + Finding.Kind.ofUsage).map(\.rawValue)
        for section in [policy] + apps.map(\.value) {
            var uses = try section.entries().filter {
                AndroidRules.fields.contains($0.name) || $0.name == "require_certified_os"
            }
            uses += try section.members(of: "thresholds").filter {
                $0.name == "facts_age_days" || Thresholds.ofUsage.contains($0.name)
            }
            for holder in try [section] + section.list("config_overrides") {
                uses += try holder.members(of: "config").filter { $0.name == "refresh_facts_after" }
            }
            uses += try section.members(of: "outcomes").filter { findings.contains($0.name) }
            uses += try section.members(of: "minimum_os_version").filter {
                $0.name.trimmed.lowercased() == SystemName.android
            }
            if let use = uses.first { return use.value.place }
            for system in try section.list("vulnerable_classes").flatMap({ try $0.list("os") })
            where try SystemName.parse(system, for: nil) == SystemName.android {
                return "\(system.place), which is Android,"
            }
        }
        return nil
    }

    /// The previous release read each of these as a label.
    private static func freeTexts(in policy: PolicyValue) throws -> [PolicyValue] {
        var texts = try policy.list("leaked_keys").flatMap { try $0.list("reason") }
        let apps = try policy.list("apps").flatMap { try $0.entries().map(\.value) }
        for section in [policy] + apps {
            for vulnerableClass in try section.list("vulnerable_classes") {
                texts += try vulnerableClass.list("description")
                texts += try vulnerableClass.list("references")
            }
        }
        return texts
    }
}

extension PolicyValue {
    /// The items of a field. A single value is one item, and an absent field has none.
    fileprivate func list(_ name: String) throws -> [PolicyValue] {
        try entries().first { $0.name == name }?.value.items(atMost: .max) ?? []
    }

    /// The members of a field. One that is absent, or is not an object, has none.
    fileprivate func members(of name: String) throws -> [(name: String, value: PolicyValue)] {
        guard let field = try entries().first(where: { $0.name == name })?.value else { return [] }
        guard case .object = field.json else { return [] }
        return try field.entries()
    }
}

extension PolicyLoader {
    /// Refuses a valid policy if replicas that cannot parse it may still be serving.
    func requireReadableByAllReplicas(_ source: Data, of deployment: Deployment?) async throws {
        guard let deployment else { throw StoreError("the database is empty") }
        if deployment.isFinalized { return }
        let syntax = try await inBackground { try Policy.firstNewSyntax(in: source) }.get()
        if let syntax { try deployment.requireFinalized(for: syntax) }
    }
}
