import Foundation
package import HallmarkCore

extension ServiceURL {
    package init?(validating text: String) {
        guard text.isVisibleASCII, let parts = URLComponents(string: text),
            ["http", "https"].contains(parts.scheme?.lowercased()), parts.host?.isEmpty == false,
            parts.user == nil, parts.query == nil, parts.fragment == nil
        else { return nil }
        self.init(text)
    }
}
