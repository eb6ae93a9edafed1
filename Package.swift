// swift-tools-version: 6.0
import PackageDescription

let settings: [SwiftSetting] = [.enableUpcomingFeature("InternalImportsByDefault")]

func module(_ name: String, uses dependencies: [Target.Dependency] = []) -> Target {
    .target(name: name, dependencies: dependencies, swiftSettings: settings)
}

func tests(_ name: String, of dependencies: [Target.Dependency]) -> Target {
    .testTarget(name: name, dependencies: dependencies + ["HallmarkTestSupport"])
}

// SwiftPM rebuilds a target only when a direct dependency changes, so a target names every module under it.
let verifier: [Target.Dependency] = ["HallmarkWire", "HallmarkCrypto", "HallmarkVerifier"]
let core = verifier + ["HallmarkCore"]
let service: [Target.Dependency] = [
    "HallmarkWire", "HallmarkCrypto", "HallmarkVerifier", "HallmarkDeviceCheck", "HallmarkCore", "HallmarkApple",
    "HallmarkAndroid", "HallmarkPKCS11", "HallmarkStorage", "HallmarkHTTP", "HallmarkServer", "HallmarkClient",
    "HallmarkTesting",
    "HallmarkEmulator",
]
let serviceAndSupport = service + ["HallmarkServiceSupport"]

let package = Package(
    name: "hallmark",
    platforms: [.iOS(.v15), .macCatalyst(.v15), .macOS(.v13), .tvOS(.v15), .watchOS(.v9), .visionOS(.v1)],
    products: [
        // Wire is named because its public types are re-exported, and the API check covers only what a product names.
        .library(name: "HallmarkClient", targets: ["HallmarkClient", "HallmarkWire"]),
        .library(name: "HallmarkVerifier", targets: ["HallmarkVerifier"]),
        .library(name: "HallmarkDeviceCheck", targets: ["HallmarkDeviceCheck"]),
        .library(name: "HallmarkTesting", targets: ["HallmarkTesting"]),
        .executable(name: "hallmark", targets: ["HallmarkCLI"]),
    ],
    targets: [
        .systemLibrary(
            name: "CHallmarkOpenSSL", pkgConfig: "libcrypto", providers: [.apt(["libssl-dev"]), .brew(["openssl@3"])]),
        .systemLibrary(
            name: "CHallmarkMicrohttpd", pkgConfig: "libmicrohttpd",
            providers: [.apt(["libmicrohttpd-dev"]), .brew(["libmicrohttpd"])]),
        .systemLibrary(
            name: "CHallmarkPostgreSQL", pkgConfig: "libpq", providers: [.apt(["libpq-dev"]), .brew(["libpq"])]),
        .systemLibrary(name: "CHallmarkCurl", providers: [.apt(["libcurl4-openssl-dev"])]),
        .systemLibrary(name: "CHallmarkSQLite", providers: [.apt(["libsqlite3-dev"])]),
        .systemLibrary(name: "CHallmarkZlib", providers: [.apt(["zlib1g-dev"])]),
        .systemLibrary(name: "CHallmarkPKCS11"),

        module("HallmarkWire"),
        .target(
            name: "HallmarkClient", dependencies: ["HallmarkWire"], resources: [.copy("PrivacyInfo.xcprivacy")],
            swiftSettings: settings),
        module("HallmarkCrypto", uses: ["HallmarkWire", "CHallmarkOpenSSL"]),
        module("HallmarkVerifier", uses: ["HallmarkWire", "HallmarkCrypto"]),
        module("HallmarkTesting", uses: ["HallmarkWire", "HallmarkClient", "HallmarkCrypto"]),
        module("HallmarkDeviceCheck", uses: verifier),
        module("HallmarkCore", uses: verifier + ["CHallmarkZlib"]),
        module("HallmarkApple", uses: core + ["HallmarkDeviceCheck"]),
        module("HallmarkAndroid", uses: core),
        module("HallmarkPKCS11", uses: core + ["CHallmarkPKCS11"]),
        module("HallmarkStorage", uses: core + ["CHallmarkSQLite", "CHallmarkPostgreSQL"]),
        module("HallmarkHTTP", uses: ["CHallmarkMicrohttpd"]),
        .target(name: "HallmarkConsole", exclude: ["Static"]),
        module(
            "HallmarkServer",
            uses: core + [
                "HallmarkDeviceCheck", "HallmarkApple", "HallmarkAndroid", "HallmarkStorage", "HallmarkHTTP",
                "HallmarkPKCS11", "HallmarkConsole", "CHallmarkCurl",
            ]),
        module("HallmarkEmulator", uses: ["HallmarkWire", "HallmarkCrypto", "HallmarkTesting", "HallmarkHTTP"]),
        .executableTarget(
            name: "HallmarkCLI", dependencies: service, swiftSettings: settings),

        .target(
            name: "HallmarkSimulation", dependencies: service + ["HallmarkTestSupport"],
            path: "Benchmarks/Simulation"),
        .target(name: "HallmarkFaults", dependencies: serviceAndSupport, path: "Benchmarks/Faults"),
        .target(name: "HallmarkAbuse", dependencies: serviceAndSupport, path: "Benchmarks/Abuse"),
        .executableTarget(
            name: "HallmarkBenchmarks",
            dependencies: serviceAndSupport + [
                "HallmarkSimulation", "HallmarkFaults", "HallmarkAbuse", "CHallmarkOpenSSL",
            ],
            path: "Benchmarks/Runner"),

        .target(name: "HallmarkTestSupport", dependencies: ["HallmarkWire"], path: "Tests/Support"),
        .target(
            name: "HallmarkServiceSupport",
            dependencies: service + ["HallmarkTestSupport"],
            path: "Tests/ServiceSupport"),
        tests("WireTests", of: ["HallmarkWire"]),
        tests("CryptoTests", of: ["HallmarkCrypto", "HallmarkTesting"]),
        tests("VerifierTests", of: ["HallmarkVerifier", "HallmarkTesting"]),
        tests("DeviceCheckTests", of: serviceAndSupport),
        tests("FuzzTests", of: serviceAndSupport),
        tests("FaultTests", of: serviceAndSupport + ["HallmarkFaults", "HallmarkAbuse"]),
        tests("CoreTests", of: serviceAndSupport),
        tests("StorageTests", of: serviceAndSupport),
        tests("HTTPTests", of: ["HallmarkHTTP"]),
        tests("ServerTests", of: serviceAndSupport),
        tests("ClientTests", of: serviceAndSupport + ["HallmarkSimulation"]),
        tests("CommandTests", of: serviceAndSupport + ["HallmarkCLI"]),
    ]
)
