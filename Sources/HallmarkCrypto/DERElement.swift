import CHallmarkOpenSSL
package import Foundation

/// One ASN.1 element of definite length, for Apple's own structures. OpenSSL reads the tag and the length.
///
/// Children are read only when asked for, so the caller bounds the depth.
package struct DERElement {
    package let content: Data
    private let tag: Int32
    private let tagClass: Int32
    private let isConstructed: Bool

    /// Reads exactly one element.
    package init(_ bytes: Data) throws {
        var rest = bytes
        try self.init(takingFrom: &rest)
        guard rest.isEmpty else { throw CryptoError("stray bytes follow an ASN.1 element") }
    }

    private init(takingFrom bytes: inout Data) throws {
        var (length, tag, tagClass) = (0, Int32(0), Int32(0))
        let (status, headerLength) = try bytes.withBytes { start, available in
            var cursor = start
            let status = ASN1_get_object(&cursor, &length, &tag, &tagClass, available)
            // Bit 7 marks an error, and bit 0 an indefinite length.
            guard status & 0x81 == 0, let start, let cursor else { throw CryptoError("an ASN.1 element is broken") }
            return (status, cursor - start)
        }
        content = bytes.dropFirst(headerLength).prefix(length)
        bytes = bytes.dropFirst(headerLength + length)
        self.tag = tag
        self.tagClass = tagClass
        isConstructed = status & V_ASN1_CONSTRUCTED != 0
    }

    package func sequence() throws -> [DERElement] { try children(of: V_ASN1_SEQUENCE) }

    package func set() throws -> [DERElement] { try children(of: V_ASN1_SET) }

    /// The number of the context tag, if this element wraps another in one.
    package var explicitTag: Int32? { tagClass == V_ASN1_CONTEXT_SPECIFIC && isConstructed ? tag : nil }

    package func octets() throws -> Data {
        try require(V_ASN1_OCTET_STRING, constructed: false)
        return Data(content)
    }

    package func smallInteger() throws -> Int {
        try require(V_ASN1_INTEGER, constructed: false)
        guard let first = content.first, first < 0x80, content.count <= 4 else {
            throw CryptoError("an ASN.1 integer is out of range")
        }
        return content.reduce(0) { $0 << 8 | Int($1) }
    }

    private func children(of type: Int32) throws -> [DERElement] {
        try require(type, constructed: true)
        var rest = content
        var children: [DERElement] = []
        while !rest.isEmpty { children.append(try DERElement(takingFrom: &rest)) }
        return children
    }

    private func require(_ type: Int32, constructed: Bool) throws {
        guard tagClass == V_ASN1_UNIVERSAL, tag == type, isConstructed == constructed else {
            throw CryptoError("an ASN.1 element has the wrong type")
        }
    }
}
