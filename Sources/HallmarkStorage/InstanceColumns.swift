import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkWire

// How an instance maps to columns, in the order of the schema. No engine's SQL appears here.

extension CounterWindow {
    var columns: [any SQLConvertible] { [highest, Int64(bitPattern: seenBelow)] }

    init(from row: inout Row) throws {
        self.init(highest: try row.next(), seenBelow: UInt64(bitPattern: try row.next()))
    }
}

extension Report {
    /// A signal's name cannot hold a comma.
    var columns: [any SQLConvertible] {
        [
            device.model, device.os, device.osVersion, device.osBuild, device.appVersion,
            signals.joined(separator: ","), category, time,
        ]
    }

    init(from row: inout Row) throws {
        try self.init(
            device: Device(
                model: row.next(), os: row.next(), osVersion: row.next(), osBuild: row.next(), appVersion: row.next()),
            signals: row.next(String.self).split(separator: ",").map(String.init), category: row.next(),
            time: row.next())
    }
}

extension Enrolment {
    var columns: [any SQLConvertible] {
        [
            appID, publicKey, authKey, account, environment, category, certifiedOSVersion,
            Data(chainKeyHashes.joined()), Int64(hasValidReceipt ? 1 : 0), time,
        ]
    }

    init(from row: inout Row) throws {
        try self.init(
            appID: row.next(), publicKey: row.next(), authKey: row.next(), account: row.next(),
            environment: row.next(), category: row.next(), certifiedOSVersion: row.next(),
            chainKeyHashes: Self.hashes(in: row.next()), hasValidReceipt: row.next(Int64.self) == 1, time: row.next())
    }

    private static func hashes(in joined: Data) -> [Data] {
        stride(from: 0, to: joined.count, by: 32).map { Data(joined.dropFirst($0).prefix(32)) }
    }
}
