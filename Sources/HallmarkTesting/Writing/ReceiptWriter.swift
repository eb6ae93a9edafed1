import Foundation
import HallmarkCrypto
import HallmarkWire

private typealias ASN1 = ASN1Writer

/// Writes receipts as Apple does: BER with indefinite lengths, content in chunks, and no signed attributes.
struct ReceiptWriter {
    var appID: String
    var environment: AppAttestEnvironment
    var leaf: Data
    var clientDataHash: Data
    var createdAt: Date
    /// A hash that stands for the phone.
    var device: Data
    /// If this is set, the receipt is a refreshed one.
    var riskMetric: Int?

    func signed(by signer: Identity, chain: [Identity], alteringContent: Bool) throws -> Data {
        let signature = try signer.key.sign(payload)
        var altered = self
        if alteringContent { altered.createdAt += 1 }
        let content = altered.payload
        let chunks = stride(from: 0, to: content.count, by: 1000).map {
            ASN1.octets(content.dropFirst($0).prefix(1000))
        }
        let digest = ASN1.sequence([ASN1.objectID([2, 16, 840, 1, 101, 3, 4, 2, 1]), ASN1.null])
        let signerInfo = ASN1.sequence([
            ASN1.integer(1), ASN1.sequence([signer.issuerName, signer.serialNumber]), digest,
            Identity.signatureAlgorithm(.sha256), ASN1.octets(signature),
        ])
        let signedData = [
            ASN1.integer(1), ASN1.set([digest]), Self.contentInfo(type: 1, ASN1.indefinite(0x24, chunks)),
            ASN1.indefinite(0xA0, ([signer] + chain).map(\.certificate)), ASN1.set([signerInfo]),
        ]
        return Self.contentInfo(type: 2, ASN1.indefinite(0x30, signedData))
    }

    private var payload: Data {
        var fields: [(number: UInt64, value: Data)] = [
            (2, Data(appID.utf8)), (3, leaf), (4, clientDataHash),
            (5, (device + sha256(clientDataHash)).base64EncodedData()),
            (6, Data((riskMetric == nil ? "ATTEST" : "RECEIPT").utf8)),
            (7, Data((environment == .production ? "production" : "sandbox").utf8)),
            (12, Self.timestamp(createdAt)), (21, Self.timestamp(createdAt + 90 * .day)),
        ]
        if let riskMetric { fields += [(17, Data(String(riskMetric).utf8)), (19, Self.timestamp(createdAt + .day))] }
        return ASN1.set(
            fields.map { ASN1.sequence([ASN1.integer($0.number), ASN1.integer(1), ASN1.octets($0.value)]) })
    }

    private static func contentInfo(type: Int, _ content: Data) -> Data {
        ASN1.indefinite(0x30, [ASN1.objectID([1, 2, 840, 113_549, 1, 7, type]), ASN1.indefinite(0xA0, [content])])
    }

    private static func timestamp(_ date: Date) -> Data {
        Data(Date.ISO8601FormatStyle(includingFractionalSeconds: true).format(date).utf8)
    }
}

extension TimeInterval {
    static let day: TimeInterval = 86_400
}
