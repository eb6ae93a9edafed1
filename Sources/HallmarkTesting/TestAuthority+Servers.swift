package import Foundation
import HallmarkCrypto
import HallmarkWire

/// Issues and reads device tokens and receipts, as Apple's servers do. The emulated servers use it.
extension TestAuthority {
    package struct IssuedReceipt {
        /// The same for every key of one phone.
        package let device: Data
        package let key: Data
        package let notBefore: Date?
        fileprivate let writer: ReceiptWriter
    }

    /// Every token is different, and only this authority can tell which phone made it.
    package func deviceToken(for device: String) throws -> Data {
        try tokenKey().seal(sha256(Data(device.utf8)), label: Data())
    }

    package func device(thatMade token: Data) -> Data? { try? tokenKey().open(token, label: Data()) }

    /// Returns nil unless this authority signed the receipt.
    package func read(receipt: Data) -> IssuedReceipt? {
        guard let message = try? SignedMessage(ber: receipt) else { return nil }
        guard message.signer.der == receiptSigner.certificate else { return nil }
        guard (try? message.hasValidSignature()) == true else { return nil }
        guard let items = try? ASN1Element(message.content).set().map({ try $0.sequence() }) else { return nil }
        guard let pairs = try? items.map({ try ($0[0].smallInteger(), $0[2].octets()) }) else { return nil }
        let fields = Dictionary(pairs) { first, _ in first }
        guard let leaf = fields[3], let device = fields[5].flatMap({ Data(base64Encoded: $0) })?.prefix(32) else {
            return nil
        }
        let writer = ReceiptWriter(
            appID: fields[2]?.utf8Text ?? "",
            environment: fields[7]?.utf8Text == "sandbox" ? .development : .production, leaf: leaf,
            clientDataHash: fields[4] ?? Data(), createdAt: .distantPast, device: device)
        return IssuedReceipt(
            device: device, key: sha256(leaf), notBefore: fields[19]?.utf8Text.flatMap(Date.init(rfc3339:)),
            writer: writer)
    }

    package func refresh(_ receipt: IssuedReceipt, riskMetric: Int, isAltered: Bool, at now: Date) throws -> Data {
        var writer = receipt.writer
        writer.createdAt = now
        writer.riskMetric = riskMetric
        return try writer.signed(by: receiptSigner, chain: [receiptAuthority, root], alteringContent: isAltered)
    }

    private func tokenKey() throws -> SecretKey { try SecretKey(derivedFrom: root.key.der(), purpose: "device tokens") }
}
