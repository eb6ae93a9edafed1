import Foundation
import HallmarkCore
import HallmarkWire

extension [InstanceSummary] {
    var table: String {
        var table = Table([
            "KEY HASH", "STATUS", "PLATFORM", "MODEL", "OS", "APP VERSION", "LAST SEEN", "ACCOUNT", "NAMED BY",
            "FINDINGS",
        ])
        for item in self {
            table.add([
                item.keyHash, item.status.rawValue, item.platform?.name, item.android?.model ?? item.device?.model,
                item.android?.osVersion ?? item.device?.osVersion, item.device?.appVersion, item.lastSeenAt?.rfc3339,
                item.account, item.accountSource?.rawValue,
                item.findings.isEmpty ? nil : item.findings.map(\.name).joined(separator: ","),
            ])
        }
        return table.text
    }
}
