import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

struct ExampleBackendTests {
    @Test(.enabled(if: Tools.python != nil, "Python is not installed."))
    func aStockJWTLibraryChecksTokens() async throws {
        let command = "exec '\(Tools.python ?? "")' '\(Tools.examples)/python/check_token.py'"
        var (foreign, stoppedURL) = ("", "")
        try await TestService.run { (foreign, stoppedURL) = try await ($0.enrol().token, $0.server.url) }
        func ask(_ token: String?, port: UInt16) async throws -> (outcome: String, body: String) {
            let socket = try RawSocket(port: port)
            try await socket.send("GET / HTTP/1.0\r\n\(token.map { "Hallmark-Token: \($0)\r\n" } ?? "")\r\n".bytes)
            let reply = try await socket.reply()
            return (
                "\(reply.status) \(reply.headers["hallmark-error"] ?? "") \(reply.headers["hallmark-action"] ?? "")"
                    .trimmed, reply.body.text
            )
        }
        try await TestService.run { settings in
            settings.rules.apps[0].environments = [.production, .development]
        } test: { service in
            let port = try freePort()
            let (app, token) = try await service.enrol()
            let weaker = try await service.enrol(newApp(environment: .development)).token
            let spliced = (token.split(separator: ".").prefix(2) + weaker.split(separator: ".").suffix(1)).joined(
                separator: ".")
            try await Shell().serve("\(command) \(service.server.url) test:\(appID) \(port)", on: port) {
                () async throws in
                let good = try await ask(token, port: port)
                #expect(good.outcome == "200" && good.body.contains(app.instanceID.hex))
                #expect(try await ask(nil, port: port).outcome == "403 token_missing renew")
                for bad in [weaker, foreign, spliced, "junk", try await service.apps.challenge()] {
                    #expect(try await ask(bad, port: port).outcome == "403 token_invalid renew")
                }
            }
        }
        let port = try freePort()
        try await Shell().serve("\(command) \(stoppedURL) test:\(appID) \(port)", on: port) { () async throws in
            #expect(try await ask(foreign, port: port).outcome == "503 unavailable retry")
        }
    }
}
