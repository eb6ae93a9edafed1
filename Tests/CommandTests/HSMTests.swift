import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport
import Testing

/// Runs the built command against SoftHSM, in its own process and behind `p11-kit server`.
@Suite(.enabled(if: Tools.softHSM != nil && Tools.p11KitClient != nil, "SoftHSM or p11-kit is not installed."))
struct HSMTests {
    private static let pin = "pin-93517"

    /// The token has the keys `one` and `two`. `use MODULE [KEY]` sets `signing`.
    private func run(_ script: String) async throws -> Shell.Result {
        let (port, privatePort) = try (freePort(), freePort())
        return try await Shell().run(
            """
            export HALLMARK_APPS="[{ id: '$APP', oauth_client_id: 'wallet' }]" HALLMARK_ADMIN_KEY=\(adminKey) no_proxy=127.0.0.1
            export HALLMARK_LISTEN=127.0.0.1:\(port) HALLMARK_PRIVATE_LISTEN=127.0.0.1:\(privatePort) HALLMARK_SIGNING_KEY_LEAD=1
            export SOFTHSM2_CONF=$PWD/softhsm.conf HALLMARK_PKCS11_PIN=\(Self.pin) P11_KIT_SERVER_ADDRESS=unix:path=$PWD/socket
            LOCAL='\(Tools.softHSM ?? "")' REMOTE='\(Tools.p11KitClient ?? "")' PHONE="--app $APP --url http://$HALLMARK_LISTEN"
            mkdir hsm; echo "directories.tokendir = $PWD/hsm" > softhsm.conf
            softhsm2-util --init-token --free --label test --pin \(Self.pin) --so-pin 654321 > /dev/null
            tool() { pkcs11-tool --module $LOCAL --token-label test --login --pin \(Self.pin) "$@" > /dev/null; }
            make_key() { tool --keypairgen --key-type EC:prime256v1 --label "$@"; }
            make_key one; make_key two
            hallmark emulate root > root.pem
            use() { export HALLMARK_SIGNING="{ module: '$1', token: 'test'${2:+, key: '$2'} }"; }
            serve() {
                hallmark serve --test-root root.pem 2>> log & service=$!
                until curl -fso /dev/null $HALLMARK_PRIVATE_LISTEN/readyz; do kill -0 $service; sleep 0.05; done
            }
            stop() { kill $service; wait $service; }
            # The server forks for each client, so signals go to its process group.
            start_hsm() {
                rm -f socket; set -m
                p11-kit server --foreground --provider $LOCAL --name $PWD/socket pkcs11:token=test > /dev/null 2>&1 & hsm=$!
                set +m; until [ -S socket ]; do kill -0 $hsm; sleep 0.05; done
            }
            stop_hsm() { kill -KILL -- -$hsm; wait $hsm 2> /dev/null || true; hsm=; }
            check() { curl -so /dev/null -w '%{http_code}\\n' -H "Hallmark-Token: $1" $HALLMARK_PRIVATE_LISTEN/v1/check/token; }
            renew() { hallmark emulate renew $PHONE | grep -oE '"(action|status)":"?[a-z0-9]+|"token"' | tr -d '"' | xargs || true; }
            key_of() { echo "${1%%.*}"; }
            doctor() { hallmark doctor --test-root root.pem | grep signing || true; }
            trap '[ -z "${hsm:-}" ] || stop_hsm; kill $(jobs -p) 2>/dev/null || true; wait' EXIT
            \(script)
            """)
    }

    @Test func rotatingIntoWithinAndOutOfTheHSMRefusesNoToken() async throws {
        let result = try await run(
            """
            serve; tokens=($(hallmark emulate token $PHONE))
            for key in one two ''; do
                stop; use $LOCAL $key; doctor; serve
                hallmark rotate signing-key > /dev/null
                until token=$(hallmark emulate token); [ "$(key_of $token)" != "$(key_of ${tokens[-1]})" ]; do
                    [ "$(check $token)" = 200 ]
                done
                tokens+=($token)
                [ -z "$key" ] || hallmark rotate signing-key 2>&1 || true
            done
            stop; unset HALLMARK_SIGNING; rm -r hsm; serve
            for token in ${tokens[@]} $(hallmark emulate token); do check $token; done | xargs
            """)
        let expected = [
            #"ask for the HSM's key "one", but another key signs"#, #"key "one" is already a signing key"#,
            "ask for a key in the database", "200 200 200 200 200\n",
        ]
        #expect(result.status == 0 && expected.allSatisfy(result.output.contains), "\(result)")
    }

    @Test func theHSMsOwnKeySignsAndSurvivesAChangeOfMasterSecret() async throws {
        let result = try await run(
            """
            use $LOCAL one; export HALLMARK_SECRET=$(openssl rand -hex 32) HALLMARK_NEW_SECRET=$(openssl rand -hex 32)
            serve; hallmark rotate master-secret > /dev/null; stop
            HALLMARK_SECRET=$HALLMARK_NEW_SECRET; unset HALLMARK_NEW_SECRET; serve
            check $(hallmark emulate token $PHONE)
            tool --read-object --type pubkey --label one --output-file key.der
            x=$(tail -c 64 key.der | head -c 32 | base64 | tr '+/' '-_' | tr -d =)
            curl -s $HALLMARK_LISTEN/.well-known/jwks.json | grep -o '"x":"[^"]*"' | cmp - <(echo "\\"x\\":\\"$x\\"")
            doctor
            """)
        #expect(result.status == 0 && result.output.hasPrefix("200\n"), "\(result)")
        #expect(result.output.contains(#"accepts the PIN, and signs with "one""#), "\(result)")
    }

    @Test func whileTheHSMIsDownOrHungGrantsWaitAndChecksGoOn() async throws {
        let result = try await run(
            """
            start_hsm; use $REMOTE one; serve; token=$(hallmark emulate token $PHONE)
            recover() { until [ "$(renew)" = token ]; do sleep 0.1; done; }
            stop_hsm; renew; check $token
            hallmark emulate client-attestation --server https://a.example 2>&1 | grep -o 'Refused: unavailable' || true
            stop; serve; renew; check $token
            until curl -s $HALLMARK_PRIVATE_LISTEN/metrics | grep -qx 'hallmark_signing_failing 1'; do sleep 0.1; done
            start_hsm; recover
            stop_hsm; start_hsm; recover

            kill -STOP -- -$hsm
            waiting=(); for number in $(seq 12); do hallmark emulate enrol $PHONE --phone $number > $number.json & waiting+=($!); done
            check $token; wait ${waiting[@]} || true; check $token
            cat [0-9]*.json | grep -c '"code":"unavailable"'
            kill -CONT -- -$hsm; recover
            check $(hallmark emulate token); stop
            """)
        let refused = "action:retry status:503\n200\n"
        #expect(result.output == "\(refused)Refused: unavailable\n\(refused)200\n200\n12\n200\n", "\(result)")
        #expect(result.status == 0, "\(result)")
    }

    /// A wait that counted against the database's deadline would log this, and make observing guards skip the database.
    @Test func aListThatWaitsForAHungHSMDoesNotBlameTheDatabase() async throws {
        let result = try await run(
            """
            start_hsm; use $REMOTE one; serve
            hallmark emulate client-attestation $PHONE --server https://a.example > headers
            list=$('\(Tools.python ?? "")' -c 'import jwt; print(jwt.decode(open("headers").read().split()[1],
                options={"verify_signature": False})["status"]["status_list"]["uri"])')
            kill -STOP -- -$hsm
            curl -so /dev/null -w '%{http_code}\\n' $list; stop
            grep status-lists log
            """)
        #expect(result.status == 0 && result.output.hasPrefix("503\n"), "\(result)")
        #expect(result.output.contains("The HSM did not answer in time"), "\(result)")
    }

    @Test func onlyTheServiceNeedsTheSettingAndThePIN() async throws {
        let result = try await run(
            """
            use $LOCAL one; serve; stop; unset HALLMARK_PKCS11_PIN
            hallmark database backup copy > /dev/null
            hallmark serve --test-root root.pem 2>&1 || echo $?
            unset HALLMARK_SIGNING; hallmark serve --test-root root.pem 2>&1 || echo $?
            """)
        let expected = ["needs the HSM's PIN. Put it in HALLMARK_PKCS11_PIN.\n2\n", "until another key signs.\n2\n"]
        #expect(result.status == 0 && expected.allSatisfy(result.output.contains), "\(result)")
    }

    /// OpenSC's spy logs each call to the library.
    @Test func aWrongPINIsTriedOnceAndNeverLogged() async throws {
        let result = try await run(
            """
            use $LOCAL one; serve; token=$(hallmark emulate token $PHONE); stop
            export HALLMARK_PKCS11_PIN=wrong-28461 PKCS11SPY=$LOCAL PKCS11SPY_OUTPUT=$PWD/calls
            use '\(Tools.pkcs11Spy ?? "")' one; serve
            for try in 1 2 3; do renew; sleep 0.3; done | uniq; check $token; stop
            grep -c C_Login calls
            doctor | tee -a log
            hallmark serve --test-root root.pem --data new 2>&1 | tee -a log || true
            grep -c -e 28461 -e 93517 log || true
            """)
        #expect(result.output.hasPrefix("action:retry status:503\n200\n1\n"), "\(result)")
        #expect(result.output.components(separatedBy: "The HSM refused the PIN").count == 3, "\(result)")
        #expect(result.status == 0 && result.output.hasSuffix("\n0\n"), "\(result)")
    }

    @Test func doctorNamesEachFault() async throws {
        let result = try await run(
            """
            make_key loose --extractable; make_key two; tool --keypairgen --key-type EC:secp384r1 --label large
            use /nowhere.so one; doctor
            use $LOCAL one; HALLMARK_SIGNING=${HALLMARK_SIGNING/test/other} doctor
            for key in absent two large loose; do use $LOCAL $key; doctor; done
            use $LOCAL one; serve; stop
            (unset HALLMARK_SIGNING; doctor)
            tool --delete-object --type privkey --label one; tool --delete-object --type pubkey --label one; make_key one
            doctor
            """)
        let expected = [
            "Cannot load signing.module", #"no token labelled "other". It has "test""#,
            #"no private key labelled "absent""#, #"several keys labelled "two""#, #"P-256 key labelled "large""#,
            #""loose" can be extracted"#, "signing is not set", #"private key "one" does not match"#,
        ]
        let lines = result.output.split(separator: "\n")
        #expect(lines.count == expected.count && zip(lines, expected).allSatisfy { $0.contains($1) }, "\(result)")
    }

    @Test func theKeysChainAndTheWalletsClaimsAreInItsAttestationsAndLists() async throws {
        let result = try await run(
            """
            openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ca.key -subj /CN=ca -days 99 -out ca.pem 2> /dev/null
            for key in one two; do
                tool --read-object --type pubkey --label $key --output-file key.der
                openssl pkey -pubin -inform DER -in key.der -out key.pem
                openssl x509 -new -force_pubkey key.pem -subj /CN=$key -CA ca.pem -CAkey ca.key -days 99 | cat - ca.pem > $key.pem
            done
            export HALLMARK_APPS="[{ id: '$APP', oauth_client_id: 'wallet', wallet_claims: { wallet_name: 'Example',
                wallet_version: '1.10', wallet_solution_certification_information: { body: 'a' } } }]"
            use $LOCAL one; export HALLMARK_SIGNING_CERTIFICATES=two.pem,one.pem; serve
            hallmark emulate client-attestation $PHONE --server https://a.example > headers
            '\(Tools.python ?? "")' - <<'END'
            import base64, httpx, jwt
            from cryptography import x509
            def verified(text):
                chain = jwt.get_unverified_header(text)["x5c"]
                leaf, root = (x509.load_der_x509_certificate(base64.b64decode(one, validate=True)) for one in chain)
                leaf.verify_directly_issued_by(root)
                return jwt.decode(text, leaf.public_key(), algorithms=["ES256"])
            claims = verified(open("headers").read().split()[1])
            reply = httpx.get(claims["client_status"]["status"]["status_list"]["uri"])
            print(claims["wallet_version"], verified(reply.text)["ttl"], reply.headers["content-type"], reply.headers["cache-control"])
            END
            HALLMARK_SIGNING_CERTIFICATES=two.pem doctor
            HALLMARK_SIGNING_CERTIFICATES=key.pem doctor
            """)
        let expected = [
            "1.10 20 application/statuslist+jwt public, max-age=20\n", "has no chain", "holds no certificate",
        ]
        #expect(result.status == 0 && expected.allSatisfy(result.output.contains), "\(result)")
    }
}
