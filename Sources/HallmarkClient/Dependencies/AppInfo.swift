import Foundation
package import HallmarkWire

/// Information about the running app and its phone.
package struct AppInfo: Sendable {
    package var bundleID: String
    package var device: Device
    /// `CFBundleVersion`.
    package var build: String
    /// False on watchOS, where an extension is the app.
    package var isExtension = false
    /// The extension's `NSExtensionPointIdentifier`.
    package var extensionPoint: String?
    package var isAppClip = false
    package var isSimulator = false
    /// Xcode's builds have a provisioning profile and TestFlight's do not. That distinguishes builds with the same
    /// version.
    package var hasProvisioningProfile = false

    /// The bundle ID of the full app. The App Store requires an extension's ID to be its app's plus one component,
    /// and Xcode names an App Clip in the same way.
    var hostBundleID: String {
        guard isExtension || isAppClip else { return bundleID }
        return bundleID.split(separator: ".").dropLast().joined(separator: ".")
    }

    /// Apple lists Action and SSO extensions as supported. App Attest fails in the others, whatever `isSupported` says.
    var isAttestingExtension: Bool {
        let supported = ["com.apple.ui-services", "com.apple.services", "com.apple.AppSSO.idp-extension"]
        return isExtension && supported.contains(extensionPoint ?? "")
    }

    /// Whether this process may assert with the record's keys, and replace them. An extension may do so only with
    /// keys that it made, so that a failure in the extension never costs the app its key.
    func canUseAppAttest(with record: KeyRecord) -> Bool {
        guard isExtension else { return true }
        guard isAttestingExtension else { return false }
        return [record.enrolled, record.pending?.key].compactMap { $0 }.allSatisfy { $0.extensionID == bundleID }
    }

    /// A string that changes when the app or the OS is updated.
    var version: String {
        "\(device.osVersion) \(device.osBuild ?? "") \(device.appVersion ?? "") \(build) \(hasProvisioningProfile)"
    }

    static let current: AppInfo = {
        let bundle = Bundle.main
        let system = ProcessInfo.processInfo.operatingSystemVersion
        let numbers =
            [system.majorVersion, system.minorVersion] + (system.patchVersion == 0 ? [] : [system.patchVersion])
        let device = Device(
            model: deviceField(SystemInfo.model) ?? "unknown", os: osName,
            osVersion: numbers.map { String($0) }.joined(separator: "."),
            osBuild: deviceField(SystemInfo.osBuild),
            appVersion: deviceField(bundle.infoDictionary?["CFBundleShortVersionString"] as? String))
        var info = AppInfo(
            bundleID: bundle.bundleIdentifier ?? "unknown", device: device,
            build: bundle.infoDictionary?["CFBundleVersion"] as? String ?? "")
        info.hasProvisioningProfile = bundle.url(forResource: "embedded", withExtension: "mobileprovision") != nil
        info.isAppClip = bundle.infoDictionary?["NSAppClip"] != nil
        #if !os(watchOS)
        info.isExtension = bundle.bundleURL.pathExtension == "appex"
        let extensionInfo = bundle.infoDictionary?["NSExtension"] as? [String: Any]
        info.extensionPoint = extensionInfo?["NSExtensionPointIdentifier"] as? String
        #endif
        #if targetEnvironment(simulator)
        info.isSimulator = true
        #endif
        return info
    }()

    /// Removes unprintable and excess bytes, because the service would refuse the field and lock the app out.
    private static func deviceField(_ text: String?) -> String? {
        let bytes = (text ?? "").utf8.filter { (0x20..<0x7F).contains($0) }.prefix(Limits.deviceField)
        return bytes.isEmpty ? nil : String(decoding: bytes, as: UTF8.self)
    }

    private static var osName: String? {
        #if os(macOS) || targetEnvironment(macCatalyst)
        return "macOS"
        #elseif os(visionOS)
        return "visionOS"
        #elseif os(iOS)
        return "iOS"
        #elseif os(tvOS)
        return "tvOS"
        #elseif os(watchOS)
        return "watchOS"
        #else
        return nil
        #endif
    }
}
