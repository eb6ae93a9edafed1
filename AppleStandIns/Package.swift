// swift-tools-version: 6.0
import PackageDescription

// Compiles and runs the SDK's Apple-only files on Linux, against stand-ins for Apple's modules. It is a package of
// its own because those would shadow the real ones. The folders of Hallmark's own targets are links.
let strict: [SwiftSetting] = [.enableUpcomingFeature("InternalImportsByDefault")]

let package = Package(
    name: "AppleStandIns",
    targets: [
        .target(name: "DeviceCheck"),
        .target(name: "Security"),
        .target(name: "CryptoKit", dependencies: ["HallmarkCrypto"]),
        .target(name: "UIKit"),
        .target(name: "MachO"),

        .systemLibrary(name: "CHallmarkOpenSSL", pkgConfig: "libcrypto"),
        .target(name: "HallmarkWire", swiftSettings: strict),
        .target(name: "HallmarkCrypto", dependencies: ["HallmarkWire", "CHallmarkOpenSSL"], swiftSettings: strict),
        .target(name: "HallmarkVerifier", dependencies: ["HallmarkCrypto"], swiftSettings: strict),
        .target(
            name: "HallmarkClient",
            dependencies: ["HallmarkWire", "DeviceCheck", "Security", "CryptoKit", "UIKit", "MachO"],
            resources: [.copy("PrivacyInfo.xcprivacy")], swiftSettings: strict),
        .target(name: "HallmarkTesting", dependencies: ["HallmarkClient", "HallmarkCrypto"], swiftSettings: strict),
        .target(name: "HallmarkTestSupport", dependencies: ["HallmarkWire"]),
        .testTarget(
            name: "AppleTests", dependencies: ["HallmarkTesting", "HallmarkVerifier", "HallmarkTestSupport"],
            // Swift Testing would otherwise look for its add-on to the real UIKit.
            swiftSettings: [.unsafeFlags(["-Xfrontend", "-disable-cross-import-overlays"])]),
    ]
)
