import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire

/// An instance, and a request that checks its token.
struct TokenHolder {
    let id: InstanceID
    let check: Data

    /// The active phones come first, and then instances from all over the table.
    ///
    /// Renewing them all would take minutes. So each token is a real one with another `sub` and `jti`, signed again with
    /// the deployment's key.
    static func make(_ count: Int, in service: LoadedService) throws -> [TokenHolder] {
        let store = try service.openStore()
        let (key, others) = try waitFor {
            let found = try await (signingKey(in: store), spreadIDs(count, in: store))
            await store.close()
            return found
        }
        var seen = Set<InstanceID>()
        let ids = (service.phoneIDs + others.shuffled()).filter { seen.insert($0).inserted }.prefix(count)
        guard ids.count == count else { throw BenchmarkError(description: "there are too few instances") }

        let real = try service.renewedToken()
        let header = real.prefix { $0 != "." }
        let payload = try JWS(parsing: real.bytes, name: "The token").payload
        let claims = try JSON.decode(TokenClaims.self, from: payload, name: "The token")
        return try ids.map { id in
            let changed = try TokenClaims(
                iss: claims.iss, sub: id.hex, aud: claims.aud, iat: claims.iat, exp: claims.exp,
                jti: randomBytes(16).base64URL, kind: claims.kind, flags: claims.flags, authKey: claims.cnf?.jwk)
            let signed = try "\(header).\(JSON.encode(changed).base64URL)"
            let token = try "\(signed).\(key.rawSignature(over: signed.bytes).base64URL)"
            return TokenHolder(id: id, check: LoadedService.check("token", "Hallmark-Token: \(token)"))
        }
    }

    private static func signingKey(in store: any Store) async throws -> PrivateKey {
        guard let sealed = try await store.deployment()?.signingKeys.first else {
            throw BenchmarkError(description: "the database has no signing key")
        }
        return try MasterSecret(ServiceProcess.secret, source: "the benchmark").privateKey(in: sealed)
    }

    /// Takes a few IDs from each of 1,024 places.
    private static func spreadIDs(_ count: Int, in store: any Store) async throws -> [InstanceID] {
        var ids: [InstanceID] = []
        for place in stride(from: 0, to: 65_536, by: 64) {
            let prefix = Data([UInt8(place / 256), UInt8(place % 256)])
            ids += try await store.instances(after: prefix, account: nil, limit: count / 1000 + 1).map(\.id)
        }
        return ids
    }
}
