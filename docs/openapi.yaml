openapi: 3.1.0
info:
  title: Hallmark
  version: "1"
  description: >-
    Both listeners of the service. A path is on the public listener unless it names the private one. Binary values are
    read in either base64 alphabet and written as unpadded base64url. Later releases may add fields to any reply.
servers:
  - { url: "http://127.0.0.1:8080", description: public }

paths:
  /v1/challenge:
    post:
      operationId: challenge
      summary: Get a challenge, good for five minutes
      responses:
        default: &problem { $ref: "#/components/responses/Problem" }
        "200":
          description: A challenge
          content:
            application/json:
              schema:
                type: object
                required: [challenge, expires_in]
                properties: { challenge: &text { type: string }, expires_in: &whole { type: integer } }
  /v1/apple/register:
    post:
      operationId: register
      summary: Enrol a key, or renew if it is known
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [key_id, attestation_data, attestation, assertion_data, assertion]
              properties:
                key_id: &bytes { $ref: "#/components/schemas/Bytes" }
                attestation_data: { type: string, description: The JSON text that attestKey signed }
                attestation: *bytes
                assertion_data: &signedText { type: string, description: The JSON text that generateAssertion signed }
                assertion: *bytes
          application/jwt: &possession
            schema: { type: string, description: "The JSON as a JWS by the auth key, with typ hallmark-pop+jwt" }
      responses: &grant
        default: *problem
        "200": { $ref: "#/components/responses/Grant" }
  /v1/apple/renew:
    post:
      operationId: renew
      summary: Get a new token
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [assertion_data, assertion]
              properties: { assertion_data: *signedText, assertion: *bytes }
          application/jwt: *possession
      responses: *grant
  /v1/android/register:
    post:
      operationId: androidRegister
      summary: Enrol an Android key, by signing type, service, challenge, device, attestation_data and chain
      requestBody: { required: true, content: { application/jwt: *possession } }
      responses: *grant
  /v1/android/renew:
    post:
      operationId: androidRenew
      summary: Get a new token, by signing type, service, challenge, instance_id and device, and sometimes a fresh chain
      requestBody: { required: true, content: { application/jwt: *possession } }
      responses: *grant
  /v1/apple/delegate:
    post:
      operationId: delegate
      summary: Get a weaker token for an extension, by signing type, service, challenge and instance_id
      requestBody: { required: true, content: { application/jwt: *possession } }
      responses: *grant
  /v1/apple/device-check:
    post:
      operationId: deviceCheckGrant
      summary: Get a weaker token for a phone with no App Attest, if the app allows it
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [bundle_id, device_token, device]
              properties: { bundle_id: *text, device_token: *bytes, device: { $ref: "#/components/schemas/Device" } }
      responses: *grant
  /v1/debug:
    post:
      operationId: debugGrant
      summary: Get a weaker token for the Simulator or CI
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [secret]
              properties: { secret: *text, auth_key: &jwk { $ref: "#/components/schemas/Key" } }
      responses: *grant
  /v1/client-attestations:
    post:
      operationId: clientAttestation
      summary: Get an OAuth client attestation, by signing type, service, challenge, instance_id and key
      requestBody: { required: true, content: { application/jwt: *possession } }
      responses:
        default: *problem
        "200":
          description: A client attestation
          content:
            application/json:
              schema:
                type: object
                required: [client_attestation, expires_in]
                properties: { client_attestation: *text, expires_in: *whole }
  /v1/status-lists/{id}:
    get:
      operationId: tokenStatusList
      summary: Get the token status list that a client attestation names
      parameters: [{ name: id, in: path, required: true, schema: *text }]
      responses:
        default: *problem
        "200":
          description: A signed list, cacheable for 20 seconds
          content: { application/statuslist+jwt: { schema: *text } }
  /v1/config:
    get:
      operationId: configuration
      summary: Learn what the SDK should do
      parameters:
        - { name: platform, in: query, schema: &platform { enum: [apple, android], default: apple } }
        - { name: bundle_id, in: query, schema: *text }
        - { name: os_version, in: query, schema: *text }
        - { name: app_version, in: query, schema: *text }
      responses:
        default: *problem
        "200":
          description: Advice, which the service does not enforce. Times are in seconds
          content:
            application/json:
              schema:
                type: object
                required: [enabled, rollout_percent, refresh_after, jitter_min, jitter_max, max_retries, keys_per_day, expires_in]
                properties:
                  enabled: &bool { type: boolean }
                  rollout_percent: &number { type: number }
                  refresh_after: *number
                  jitter_min: *number
                  jitter_max: *number
                  max_retries: *whole
                  keys_per_day: *whole
                  refresh_facts_after: { type: number, description: "For Android, and only if the policy sets it" }
                  expires_in: *number
  /v1/reports:
    post:
      operationId: report
      summary: Tell the service what happened on a phone
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [bundle_id, device, events]
              properties:
                bundle_id: *text
                platform: *platform
                device: &device { $ref: "#/components/schemas/Device" }
                events:
                  type: array
                  maxItems: 50
                  items:
                    type: object
                    required: [stage, outcome]
                    properties: { stage: *text, outcome: *text, code: *text, duration_ms: *number, key_hash: *text }
      responses: { default: *problem, "202": { description: Taken } }
  /.well-known/jwks.json:
    get:
      operationId: tokenKeys
      summary: Get the keys that sign tokens
      responses:
        default: *problem
        "200":
          description: A key set, cacheable for five minutes
          content:
            application/json:
              schema: { type: object, required: [keys], properties: { keys: { type: array, items: *jwk } } }

  /.well-known/openid-configuration:
    get:
      operationId: discovery
      summary: Find the token keys from the issuer, as gateways do
      responses:
        default: *problem
        "200":
          description: An OpenID Connect discovery document
          content:
            application/json:
              schema:
                type: object
                required: [issuer, jwks_uri]
                properties:
                  issuer: *text
                  jwks_uri: *text
                  response_types_supported: { type: array, items: *text }
                  subject_types_supported: { type: array, items: *text }
                  id_token_signing_alg_values_supported: { type: array, items: *text }

  /v1/verify/{guard}:
    servers: &private [{ url: "http://127.0.0.1:8081", description: private }]
    parameters: &guard [{ name: guard, in: path, required: true, schema: *text }]
    post:
      operationId: verify
      summary: Ask a guard about a request
      description: >
        The status is the true verdict. The reply's Hallmark-Mode header, enforce or observe, says whether to enforce a
        refusal. A reply to a wrong key, guard name or body has none.
      parameters: [{ name: Hallmark-Unavailable, in: header, description: "The app's, to be counted", schema: *text }]
      security: &backend [{ apiKey: [backend] }]
      requestBody: &question
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Above the token level, method, url and body_sha256 are required
              properties:
                method: *text
                url: *text
                body_sha256: &stored { $ref: "#/components/schemas/StoredBytes" }
                token: *text
                proof: *text
                assertion: *text
                account: &account { type: string, minLength: 1, maxLength: 256 }
                address: { type: string, description: "The client's IP address, for the log and for enforce_percent" }
      responses: &verdict
        default: *problem
        "200": { $ref: "#/components/responses/Verdict" }
  /v1/check/{guard}:
    description: Forward auth. It takes any method. For Envoy, the original path follows the guard's name.
    servers: *private
    parameters:
      - { name: guard, in: path, required: true, schema: *text }
      - { name: X-Forwarded-For, in: header, schema: *text }
      - { name: X-Forwarded-Method, in: header, schema: *text }
      - &forwardedHost { name: X-Forwarded-Host, in: header, schema: *text }
      - { name: X-Forwarded-Uri, in: header, schema: *text }
      - &tokenHeader { name: Hallmark-Token, in: header, schema: *text }
      - &proofHeader { name: Hallmark-Proof, in: header, schema: *text }
      - &assertionHeader { name: Hallmark-Assertion, in: header, schema: *text }
      - &unavailableHeader { name: Hallmark-Unavailable, in: header, schema: *text }
      - &rateLimitStatus
        name: Hallmark-Rate-Limit-Status
        in: header
        description: Asks for 429 in place of 403 with rate_limited
        schema: { const: "429" }
      - &failover
        name: Hallmark-Failover
        in: header
        description: Asks a draining replica for 429, with nothing checked or marked as used
        schema: { const: "true" }
    get:
      operationId: check
      summary: Ask a guard about a request, as a proxy
      security: &proxy [{}, { proxyKey: [] }]
      responses: &checked
        "200":
          description: Let it through. In observe mode the verdict need not be valid, and on an open route it is none
          headers: &verdictHeaders
            Hallmark-Verdict: { required: true, schema: { enum: [valid, invalid, missing, none] } }
            Hallmark-Instance: &orNone { required: true, description: Or the word none, schema: *text }
            Hallmark-Kind: *orNone
            Hallmark-Flags: *orNone
            Hallmark-Body-SHA256: *orNone
            Hallmark-Error: *orNone
            Hallmark-Action: *orNone
        "403":
          description: Refuse it
          headers: *verdictHeaders
          content: &problemContent { application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } } }
        "429": { description: Only if the proxy asks for it, content: *problemContent }
        "503": { description: The service cannot decide, headers: *verdictHeaders, content: *problemContent }
    post:
      operationId: checkWithBody
      summary: The same, with the original body
      security: *proxy
      requestBody: { content: { "*/*": {} } }
      responses: *checked
  /v1/check:
    description: Forward auth, at the guard that the routes setting chooses. It takes any method.
    servers: *private
    parameters:
      - { name: X-Forwarded-Method, in: header, required: true, schema: *text }
      - { name: X-Forwarded-Uri, in: header, required: true, schema: *text }
      - *forwardedHost
      - *tokenHeader
      - *proofHeader
      - *assertionHeader
      - *unavailableHeader
      - *rateLimitStatus
      - *failover
    get: { operationId: checkByRoutes, summary: "Ask about a request, as a proxy", security: *proxy, responses: *checked }
    post:
      operationId: checkByRoutesWithBody
      summary: The same, with the original body
      security: *proxy
      requestBody: { content: { "*/*": {} } }
      responses: *checked
  /v1/check-envoy/{path}:
    description: The same for Envoy, which keeps the original method and Host. It takes any method.
    servers: *private
    parameters:
      - { name: path, in: path, required: true, description: "The original path, with its slashes", schema: *text }
      - *tokenHeader
      - *proofHeader
      - *assertionHeader
      - *unavailableHeader
      - *rateLimitStatus
      - *failover
    get: { operationId: checkForEnvoy, summary: "Ask about a request, as Envoy", security: *proxy, responses: *checked }
    post:
      operationId: checkForEnvoyWithBody
      summary: The same, with the original body
      security: *proxy
      requestBody: { content: { "*/*": {} } }
      responses: *checked
  /v1/verify:
    servers: *private
    post:
      operationId: verifyByRoutes
      summary: Ask the guard that the routes setting chooses. The method and url are always required
      security: *backend
      requestBody: *question
      responses:
        default: *problem
        "200":
          description: The evidence is good, or the route is open
          content:
            application/json:
              schema:
                oneOf:
                  - { $ref: "#/components/responses/Verdict/content/application~1json/schema" }
                  - { type: object, required: [open], properties: { open: { const: true } } }
  /v1/attestations:
    servers: *private
    post:
      operationId: takeAttestation
      summary: Verify and store a key that your own protocol enrolled
      security: *backend
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [key_id, attestation]
              oneOf: &clientData [{ required: [client_data] }, { required: [client_data_hash] }]
              properties:
                { key_id: *stored, attestation: *stored, client_data: *stored, client_data_hash: *stored, account: *account }
      responses: *verdict
  /v1/assertions:
    servers: *private
    post:
      operationId: takeAssertion
      summary: Verify and count an assertion from your own protocol
      security: *backend
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [assertion]
              anyOf: [{ required: [key_id] }, { required: [instance_id] }]
              oneOf: *clientData
              properties:
                key_id: *stored
                instance_id: &id { type: string, pattern: "^[0-9a-f]{32}$" }
                assertion: *stored
                client_data: *stored
                client_data_hash: *stored
                account: *account
      responses: *verdict

  /v1/guards:
    servers: *private
    get:
      operationId: listGuards
      summary: List what each guard accepts, and which of its refusals are enforced
      security: *backend
      responses:
        default: *problem
        "200":
          description: The guards by name. During a database outage, they are as this replica last knew them
          content:
            application/json:
              schema:
                type: object
                required: [guards, key_ids, test_root]
                properties:
                  key_ids: { type: array, items: { type: string }, description: The kid of each published signing key }
                  test_root: { type: boolean, description: Whether the service trusts emulated phones in place of real ones }
                  guards:
                    type: object
                    additionalProperties:
                      type: object
                      required: [level, apps, kinds, enforcement]
                      properties:
                        level: { enum: [token, proof, assertion] }
                        apps: { type: array, items: { type: string } }
                        kinds: { type: array, items: { type: string } }
                        enforcement:
                          type: object
                          required: [mode, enforce_percent]
                          properties:
                            mode: { enum: [enforce, observe] }
                            enforce_percent: { type: integer }
                            enforce_only: { type: array, items: { type: string }, description: Absent for every code }

  /v1/revocations:
    servers: *private
    get:
      operationId: listRevocations
      summary: List the revocations and deletions whose tokens may not have expired, oldest first
      security: *backend
      parameters:
        - { name: after, in: query, description: The cursor of an earlier reply, schema: { type: string } }
      responses:
        default: *problem
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [revocations, cursor, more]
                properties:
                  revocations:
                    type: array
                    items:
                      type: object
                      required: [instance_id, issued_before, revoked, expires_at]
                      properties:
                        instance_id: *id
                        issued_before: { type: integer, description: Refuse this instance's tokens whose iat is lower }
                        revoked: { type: boolean, description: False if the instance was only deleted or its revocation was undone }
                        expires_at: { type: integer, description: The Unix time after which the entry may be forgotten }
                  cursor: { type: string }
                  more: { type: boolean, description: Whether to ask again at once }

  /v1/device-check/validate:
    servers: *private
    post:
      operationId: validateDevice
      summary: Ask Apple whether a device token is genuine
      security: *backend
      requestBody: &deviceToken
        required: true
        content: { application/json: { schema: { type: object, required: [device_token], properties: { device_token: *stored } } } }
      responses:
        default: *problem
        "200":
          description: It is
          content: { application/json: { schema: { type: object, required: [valid], properties: { valid: { const: true } } } } }
  /v1/device-check/query:
    servers: *private
    post:
      operationId: queryBits
      summary: Read a phone's two bits
      security: *backend
      requestBody: *deviceToken
      responses: &bits
        default: *problem
        "200":
          description: The bits. If they have never been set, both are false and last_update is null
          content:
            application/json:
              schema:
                type: object
                required: [set, bit0, bit1, last_update]
                properties: { set: *bool, bit0: *bool, bit1: *bool, last_update: &month { type: [string, "null"], pattern: '^\d{4}-\d\d$' } }
  /v1/device-check/update:
    servers: *private
    post:
      operationId: updateBits
      summary: Set one bit or both, keeping any that is not named
      security: *backend
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [device_token]
              anyOf: [{ required: [bit0] }, { required: [bit1] }]
              properties: { device_token: *stored, bit0: *bool, bit1: *bool }
      responses: *bits
  /v1/device-check/claim:
    servers: *private
    post:
      operationId: claimBit
      summary: Set a bit if it is clear
      security: *backend
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [device_token, bit], properties: { device_token: *stored, bit: { enum: [0, 1] } } }
      responses:
        default: *problem
        "200":
          description: Whether this call set it, and the month in which either bit last changed
          content:
            application/json:
              schema: { type: object, required: [claimed, last_update], properties: { claimed: *bool, last_update: *month } }

  /v1/admin/policy:
    servers: *private
    get:
      operationId: policy
      summary: Get the policy in force
      security: &viewer [{ apiKey: [viewer] }]
      responses:
        default: *problem
        "200":
          description: The document
          headers: &versionTag { ETag: { required: true, description: "The version, in quotes", schema: *text } }
          content: &policy { application/json: { schema: { $ref: "#/components/schemas/Policy" } } }
    put:
      operationId: applyPolicy
      summary: Replace the policy, with JSON or JSON5
      description: This does not check how many instances the policy would deny. Call the preview route first.
      security: &admin [{ apiKey: [admin] }]
      parameters:
        - &ifMatch { name: If-Match, in: header, schema: *text }
        - &force { name: force, in: query, description: Override the lock-out check, schema: *bool }
        - { name: note, in: query, schema: *text }
      requestBody: { required: true, content: *policy }
      responses: &applied
        default: *problem
        "200":
          description: The new version, or the one in force if it has the same text
          headers: *versionTag
          content: { application/json: { schema: &version { $ref: "#/components/schemas/PolicyVersion" } } }
  /v1/admin/policy/preview:
    servers: *private
    post:
      operationId: previewPolicy
      summary: Learn what a policy would do to today's instances
      security: *viewer
      parameters: [{ name: active_days, in: query, schema: { type: integer, default: 30 } }]
      requestBody: { required: true, content: *policy }
      responses:
        default: *problem
        "200": { description: The counts, content: { application/json: { schema: { $ref: "#/components/schemas/Preview" } } } }
  /v1/admin/policy/rollback:
    servers: *private
    post:
      operationId: rollBackPolicy
      summary: Apply an earlier version again, by default the last but one
      description: After a rollback, it needs a version. It does not check how many instances that version would deny.
      security: *admin
      parameters: [{ name: version, in: query, schema: *whole }, *ifMatch, *force]
      responses: *applied
  /v1/admin/policy/versions:
    servers: *private
    get:
      operationId: policyHistory
      summary: List the policy's versions, newest first
      security: *viewer
      parameters:
        - &limit { name: limit, in: query, schema: { type: integer, default: 50, maximum: 1000 } }
        - { name: before, in: query, schema: *whole }
      responses:
        default: *problem
        "200":
          description: A page
          content:
            application/json:
              schema: { type: object, required: [versions], properties: { versions: { type: array, items: *version } } }
  /v1/admin/policy/versions/{version}:
    servers: *private
    get:
      operationId: policySource
      summary: Get one version as it was written
      security: *viewer
      parameters: [{ name: version, in: path, required: true, description: "A number, or current", schema: *text }]
      responses:
        default: *problem
        "200":
          description: The text
          content:
            application/json:
              schema: { type: object, required: [version, source], properties: { version: *whole, source: *text } }
  /v1/admin/instances:
    servers: *private
    get:
      operationId: instances
      summary: Search the instances, in the order of their IDs
      description: A time is a date or an RFC 3339 time.
      security: *viewer
      parameters:
        - *limit
        - &after { name: after, in: query, schema: *text }
        - &format { name: format, in: query, description: Export the page. The pages joined are one file, schema: { enum: [csv, jsonl] } }
        - &accountFilter { name: account, in: query, schema: *account }
        - { name: network, in: query, description: "An address, an IPv4 /24 or an IPv6 /48", schema: *text }
        - { name: status, in: query, schema: { enum: [allowed, flagged, denied, revoked] } }
        - { name: finding, in: query, schema: *text }
        - { name: platform, in: query, schema: { enum: [apple, android] } }
        - { name: model, in: query, schema: *text }
        - { name: os_version, in: query, description: 18 also matches 18.1, schema: *text }
        - { name: app_version, in: query, schema: *text }
        - { name: enrolled_after, in: query, schema: *text }
        - { name: enrolled_before, in: query, schema: *text }
        - { name: seen_after, in: query, schema: *text }
        - { name: seen_before, in: query, schema: *text }
        - { name: revoked_after, in: query, schema: *text }
        - { name: revoked_before, in: query, schema: *text }
      responses: &instancePage
        default: *problem
        "200":
          description: A page, which may be short or empty. If there is more, next is the value for after
          headers: { Hallmark-Next: { description: In an export it stands for next, schema: *text } }
          content:
            text/csv: { schema: *text }
            application/jsonl: { schema: *text }
            application/json:
              schema:
                type: object
                required: [instances]
                properties:
                  instances: &instances { type: array, items: &instance { $ref: "#/components/schemas/Instance" } }
                  next: *text
  /v1/admin/flagged:
    servers: *private
    get:
      operationId: flaggedInstances
      summary: List the instances that are flagged or denied now, worst first
      security: *viewer
      parameters: [*limit, *after, *format]
      responses: *instancePage
  /v1/admin/instances/{id}:
    servers: *private
    parameters: &instanceName [{ name: id, in: path, required: true, description: An instance ID or a key hash, schema: *text }]
    get:
      operationId: instance
      summary: Learn whether an instance is refused, and why
      security: *viewer
      responses: &oneInstance
        default: *problem
        "200": { description: The instance as it now is, content: { application/json: { schema: *instance } } }
    delete:
      operationId: deleteInstance
      summary: Leave only a tombstone
      security: &investigator [{ apiKey: [investigator] }]
      responses: *oneInstance
  /v1/admin/instances/{id}/timeline:
    servers: *private
    parameters: *instanceName
    get:
      operationId: timeline
      summary: List its grants, findings and admin changes, newest first
      security: *viewer
      parameters: [*limit, { name: before, in: query, schema: &time { type: string, format: date-time } }]
      responses:
        default: *problem
        "200":
          description: A page. It never ends within a second, so it may be over the limit. If there is more, next is the value for before
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                properties:
                  next: *time
                  entries:
                    type: array
                    items:
                      type: object
                      required: [time, event]
                      properties: { time: *time, event: *text, detail: *text, address: *text, actor: *text }
  /v1/admin/instances/{id}/activity:
    servers: *private
    parameters: *instanceName
    get:
      operationId: activity
      summary: Get its requests by hour, its networks, and other instances of its account and networks
      security: *viewer
      parameters: [{ name: days, in: query, schema: { type: integer, default: 30, maximum: 400 } }]
      responses:
        default: *problem
        "200":
          description: Each list but hours, and each count of other instances, stops at 50
          content:
            application/json:
              schema:
                type: object
                required: [days, hours, networks, same_account, same_network]
                properties:
                  days: { type: integer, description: It is 0 if the service stores no activity }
                  hours:
                    type: array
                    items: { type: object, properties: { hour: *time, guard: *text, outcome: *text, requests: *whole } }
                  networks:
                    type: array
                    items:
                      type: object
                      properties:
                        { network: *text, requests: *whole, refused: *whole, first_hour: *time, last_hour: *time, other_instances: *whole }
                  same_account: *instances
                  same_network: *instances
  /v1/admin/instances/{id}/revoke:
    servers: *private
    parameters: *instanceName
    post:
      operationId: revokeInstance
      summary: Refuse the instance from now on
      security: *investigator
      parameters: &reason [{ name: reason, in: query, description: For the audit trail, schema: *text }]
      responses: *oneInstance
  /v1/admin/instances/{id}/unrevoke:
    servers: *private
    parameters: *instanceName
    post:
      operationId: unrevokeInstance
      summary: Undo its revocation. Earlier tokens and requests stay refused
      security: *investigator
      parameters: *reason
      responses: *oneInstance
  /v1/admin/instances/{id}/untie:
    servers: *private
    parameters: *instanceName
    post: { operationId: untieInstance, summary: Free it from its account, security: *investigator, responses: *oneInstance }
  /v1/admin/bulk/revoke:
    servers: *private
    post:
      operationId: revokeInstances
      summary: Revoke many instances, such as those that a search found
      security: *investigator
      requestBody: &bulk
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [instance_ids]
              properties: { instance_ids: { type: array, maxItems: 1000, items: *id }, reason: *text }
      responses: &changed
        default: *problem
        "200":
          description: What this request did
          content:
            application/json:
              schema:
                type: object
                required: [changed, banned]
                properties:
                  changed: { type: array, items: *id }
                  banned: { type: array, items: *id, description: Those that an undo skipped because their account is banned }
  /v1/admin/bulk/unrevoke:
    servers: *private
    post:
      operationId: unrevokeInstances
      summary: Undo many revocations
      security: *investigator
      requestBody: *bulk
      responses: *changed
  /v1/admin/accounts:
    servers: *private
    get:
      operationId: account
      summary: Learn whether an account is banned, and when it was last erased
      security: *viewer
      parameters: [{ name: account, in: query, required: true, schema: *account }]
      responses: &oneAccount
        default: *problem
        "200":
          description: The account as it now is
          content:
            application/json:
              schema:
                type: object
                required: [instances]
                properties:
                  label: { type: string, description: How the audit trail names it }
                  banned_at: *time
                  erased_at: *time
                  instances: { type: integer, description: "Counting stops at 1,001" }
                  changed: { type: integer, description: "How many instances this request revoked, restored or deleted" }
  /v1/admin/accounts/ban:
    servers: *private
    post:
      operationId: banAccount
      summary: Revoke an account's instances, and each that names it later
      security: *investigator
      requestBody: &accountChange
        required: true
        content:
          application/json:
            schema:
              type: object
              oneOf: [{ required: [account] }, { required: [instance] }]
              properties:
                account: *account
                instance: { type: string, description: An instance for whose account a backend has vouched }
                reason: *text
      responses: *oneAccount
  /v1/admin/accounts/unban:
    servers: *private
    post:
      operationId: unbanAccount
      summary: Lift a ban, and undo the revocations that it made
      security: *investigator
      requestBody: *accountChange
      responses: *oneAccount
  /v1/admin/accounts/erase:
    servers: *private
    post:
      operationId: eraseAccount
      summary: Delete an account's instances and their activity. A ban stays
      security: *investigator
      requestBody: *accountChange
      responses: *oneAccount
  /v1/admin/caller:
    servers: *private
    get:
      operationId: caller
      summary: Learn the name and the role of the key that asks
      security: *viewer
      responses:
        default: *problem
        "200":
          description: The key
          content: { application/json: { schema: { type: object, required: [key, role], properties: { key: *text, role: *text } } } }
  /v1/admin/keys:
    servers: *private
    get:
      operationId: keys
      summary: List API keys and debug secrets
      security: *viewer
      responses:
        default: *problem
        "200":
          description: All of them
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties: { keys: { type: array, items: &accessKey { $ref: "#/components/schemas/AccessKey" } } }
    post:
      operationId: createKey
      summary: Make a key
      security: *admin
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, role]
              properties:
                name: *text
                role: &role { enum: [admin, investigator, viewer, backend, debug] }
                app_id: { type: string, description: For a debug secret }
                expires_in: &lifetime { type: integer, description: "A debug secret's life in seconds", default: 7776000 }
      responses: &oneKey
        default: *problem
        "200": { description: "The key. Only making it shows its secret", content: { application/json: { schema: *accessKey } } }
  /v1/admin/keys/{id}:
    servers: *private
    parameters: [{ name: id, in: path, required: true, schema: *text }]
    delete: { operationId: revokeKey, summary: Revoke a key or a debug secret, security: *admin, responses: *oneKey }
  /v1/admin/debug-secrets:
    servers: *private
    post:
      operationId: createDebugSecret
      summary: Make a debug secret
      security: *admin
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [app_id, name], properties: { app_id: *text, name: *text, expires_in: *lifetime } }
      responses: *oneKey
  /v1/admin/rotate/signing-key:
    servers: *private
    post:
      operationId: rotateSigningKey
      summary: Publish a new signing key
      security: *admin
      parameters: [{ name: leaked, in: query, description: "Sign with it at once, and drop the others", schema: *bool }]
      responses: &signingKeys
        default: *problem
        "200":
          description: The signing keys as they now are
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties:
                  keys:
                    type: array
                    items: { type: object, properties: { kid: *text, signs_from: { type: string, format: date-time } } }
  /v1/admin/rotate/master-secret:
    servers: *private
    post: { operationId: rotateMasterSecret, summary: Switch to the new master secret, security: *admin, responses: *signingKeys }
  /v1/admin/audit:
    servers: *private
    get:
      operationId: auditTrail
      summary: List admin changes, newest first
      security: *viewer
      parameters:
        - *limit
        - { name: before, in: query, schema: *whole }
        - { name: subject, in: query, description: Such as an instance's ID or key hash, schema: *text }
        - *accountFilter
        - { name: key, in: query, description: The name or the ID of the key that made the change, schema: *text }
        - { name: action, in: query, schema: *text }
        - { name: since, in: query, schema: *text }
        - { name: until, in: query, schema: *text }
      responses:
        default: *problem
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                properties:
                  entries:
                    type: array
                    items:
                      type: object
                      required: [number, time, actor, action, subject]
                      properties:
                        { number: *whole, time: *time, actor: *text, action: *text, subject: *text, reason: *text }

  /healthz:
    servers: *private
    get:
      operationId: health
      summary: Learn that the process runs
      responses: &healthy
        default: *problem
        "200":
          description: It does
          content: { application/json: { schema: { type: object, required: [status], properties: { status: { const: ok } } } } }
  /servingz:
    servers: *private
    get: { operationId: serving, summary: Learn that it is not stopping, responses: *healthy }
  /readyz:
    servers: *private
    get: { operationId: readiness, summary: Learn that it can decide, responses: *healthy }
  /metrics:
    servers: *private
    get:
      operationId: metrics
      summary: Get this replica's metrics
      responses:
        default: *problem
        "200": { description: In Prometheus's text format, content: { text/plain: { schema: *text } } }

  /v1/admin/overview:
    servers: *private
    get:
      operationId: overview
      summary: Get what all replicas have seen. Each list of counts has one for each step, oldest first
      security: *viewer
      parameters:
        - { name: range, in: query, schema: &range { enum: [hour, day, week, month], default: hour } }
        - name: platform
          in: query
          description: By default, all. A request with no readable evidence is of an unknown platform
          schema: &anyPlatform { enum: [apple, android, unknown] }
      responses:
        default: *problem
        "200":
          description: The figures
          content:
            application/json:
              schema:
                type: object
                required: [range, start, step, time, emulated, apps, guards, enrolments, refusals, devices, risk]
                properties:
                  range: *range
                  platform: *anyPlatform
                  start: *time
                  step: { type: integer, description: In seconds }
                  time: *time
                  emulated: { type: boolean, description: Whether a test root is in use }
                  apps: &names { type: array, items: *text }
                  policy_version: *whole
                  refusals: &refusals
                    type: array
                    items: { type: object, properties: { code: *text, action: *text, count: *whole } }
                  enrolments:
                    type: object
                    properties:
                      counts: &series { type: array, items: *whole }
                      apple: *series
                      android: *series
                      advised_per_second: *whole
                  guards:
                    type: array
                    items:
                      type: object
                      properties:
                        name: *text
                        level: { enum: [token, proof, assertion] }
                        mode: { enum: [observe, enforce] }
                        valid: *series
                        invalid: *series
                        missing: *series
                        by_platform:
                          type: array
                          items:
                            type: object
                            properties: { platform: *anyPlatform, valid: *whole, invalid: *whole, missing: *whole }
                        refusals: *refusals
                        no_evidence: &reasons { type: array, items: { type: object, properties: { name: *text, count: *whole } } }
                        enforce_percent: *whole
                        enforce_only: *names
                        next_step:
                          type: object
                          description: The guard's next rule and what it would have refused, unless it enforces everything
                          properties:
                            rule: &rule
                              type: object
                              properties: { mode: { enum: [observe, enforce] }, enforce_percent: *whole, enforce_only: *names }
                            refusals: *refusals
                            no_evidence: *reasons
                  devices:
                    type: object
                    properties:
                      supported: *series
                      unsupported: *series
                      by_stage: &failures
                        type: array
                        items: { type: object, properties: { name: *text, events: *whole, failed: *whole } }
                      by_os: *failures
                      by_app_version: *failures
                  risk:
                    type: object
                    properties:
                      threshold: *whole
                      instances: *whole
                      sampled: { type: number, description: The share of all instances that was read }
                      spread: { type: array, items: { type: object, properties: { keys: *whole, instances: *whole } } }
  /v1/admin/inspect:
    servers: *private
    post:
      operationId: inspect
      summary: Check evidence step by step. Nothing is stored or marked as used
      security: *viewer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [evidence]
              properties:
                evidence: { type: string, description: "Base64, hex, a chain in PEM, or a case in JSON, whose fields the others override" }
                app_id: *text
                environment: { enum: [production, development] }
                signers: { type: [string, array], items: *text, description: "Android's signers, as SHA-256 in hex" }
                challenge: { type: string, description: "The client data, as text" }
                client_data: *stored
                client_data_hash: *stored
                key_id: *stored
                public_key:
                  { type: [string, object], description: "PEM or a JWK, or a point, SubjectPublicKeyInfo or COSE key as StoredBytes" }
                previous_counter: { type: [integer, string] }
                at: { type: [string, number], description: "RFC 3339, a time as a database prints it, or Unix time" }
      responses:
        default: *problem
        "200":
          description: The steps, unless a field is missing
          content:
            application/json:
              schema:
                type: object
                required: [kind, missing, valid, steps, facts, likely_causes]
                properties:
                  kind: &evidenceKind { enum: [attestation, assertion, receipt, key_attestation] }
                  missing: *names
                  stated_app_id: *text
                  valid: *bool
                  code: *text
                  detail: *text
                  steps:
                    type: array
                    items:
                      type: object
                      properties:
                        list: *evidenceKind
                        number: *text
                        claim: *text
                        outcome: { enum: [passed, failed, skipped] }
                        detail: *text
                  facts:
                    type: array
                    description: Mere claims, unless it is valid
                    items: { type: object, properties: { name: *text, value: { type: [string, number, boolean, array] } } }
                  likely_causes:
                    type: array
                    items: { type: object, properties: { text: *text, field: *text, value: *text } }
  /console:
    servers: *private
    get:
      operationId: console
      summary: Get the console's page, which holds no data
      responses:
        default: *problem
        "200": { description: The page, content: { text/html: { schema: *text } } }
  /console/:
    servers: *private
    get:
      operationId: consoleWithSlash
      summary: Be sent to /console
      responses:
        default: *problem
        "308": { description: A redirection }
  /console/{file}:
    servers: *private
    get:
      operationId: consoleFile
      summary: Get one of the page's files. Their names may change
      parameters: [{ name: file, in: path, required: true, schema: *text }]
      responses:
        default: *problem
        "200": { description: The file, content: { "*/*": {} } }

components:
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
      description: A route names the least role. An admin key works everywhere, and an investigator's wherever a viewer's does
    proxyKey: { type: apiKey, in: header, name: Hallmark-Key, description: A backend key. Callers on loopback need none }
  responses:
    Problem:
      description: A refusal
      headers:
        Hallmark-Error: { required: true, schema: *text }
        Hallmark-Action: { required: true, schema: &action { enum: [retry, renew, reattest, stop] } }
        Retry-After: { schema: *text }
      content: *problemContent
    Grant:
      description: A token
      content:
        application/json:
          schema:
            type: object
            required: [instance_id, token, expires_in, server_time]
            properties: { instance_id: *id, token: *text, expires_in: *whole, server_time: *whole }
    Verdict:
      description: The evidence is good, and policy allows it
      content:
        application/json:
          schema:
            type: object
            required: [instance_id, app_id, kind, flags]
            properties:
              instance_id: *id
              app_id: *text
              kind: &kind { enum: [production, development, delegated, device_check, debug] }
              flags: &texts { type: array, items: *text }
              install_age: { type: integer, description: Seconds since it enrolled. Absent for a token with no instance }
              risk_metric: { type: integer, description: "Apple's count of keys on the phone, once it is known" }
              counter: { type: integer, description: Of an assertion }
              created: { type: boolean, description: Whether an attested key is new }
  schemas:
    Bytes: { type: string, pattern: "^[A-Za-z0-9+/_-]*={0,2}$" }
    StoredBytes:
      description: >-
        Base64, hex, PostgreSQL's \x form or a Node Buffer. In client_data, hex needs \x before it
      oneOf:
        - type: string
        - type: object
          required: [type, data]
          properties: { type: { const: Buffer }, data: { type: array, items: { type: integer, minimum: 0, maximum: 255 } } }
    Problem:
      type: object
      required: [status, title, detail, code, action]
      properties: { status: *whole, title: *text, detail: *text, code: *text, action: *action }
    Key:
      type: object
      required: [kty, crv, x, y]
      properties: { kty: { const: EC }, crv: { const: P-256 }, x: *bytes, "y": *bytes, kid: *text, alg: *text, use: *text }
    Device:
      type: object
      required: [model, os_version]
      properties: { model: *text, os: *text, os_version: *text, os_build: *text, app_version: *text }
    Policy: { type: object, description: The manual's page on policy lists its fields }
    PolicyVersion:
      type: object
      required: [version, time, actor, note]
      properties: { version: *whole, time: *time, actor: *text, note: *text }
    AccessKey:
      type: object
      required: [id, name, role, created_at]
      properties: { id: *text, name: *text, role: *role, created_at: *time, app_id: *text, expires_at: *time, secret: *text }
    Instance:
      type: object
      required: [instance_id, key_hash, status, findings, counter]
      properties:
        instance_id: *id
        key_hash: *text
        status: { enum: [allowed, flagged, denied, revoked, deleted] }
        denial: { type: object, required: [code, detail], properties: { code: *text, detail: *text } }
        findings:
          type: array
          items:
            type: object
            required: [name, outcome, code, rule, detail]
            properties: { name: *text, outcome: { enum: [flag, deny] }, code: *text, rule: *text, detail: *text }
        last_refusal:
          type: object
          required: [code, detail, place, time]
          properties: { code: *text, detail: *text, place: *text, time: *time }
        counter: *whole
        platform: &knownPlatform { enum: [apple, android] }
        android:
          type: object
          description: What the instance's chains have certified
          properties:
            security_level: { enum: [tee, strongbox] }
            boot_state: { enum: [verified, self_signed, unverified, failed] }
            locked: *bool
            boot_key: *text
            provisioning: { enum: [factory, remote] }
            serials: *texts
            brand: *text
            model: *text
            os_version: *text
            os_patch_level: *text
            vendor_patch_level: *text
            boot_patch_level: *text
            signer: *text
            version_code: { type: integer }
            certified_at: *time
            play_integrity:
              type: object
              properties:
                status: { enum: [valid, missing, invalid] }
                reason: *text
                app_recognition: *text
                device_recognition: *texts
                licensing: *text
                play_protect: *text
                testing_response: *bool
        app_id: *text
        kind: *kind
        account: *account
        account_source: { enum: [app, backend], description: "Who named the account. An app can claim any" }
        vouched_at: *time
        revoked_by_ban: *bool
        requests_this_hour: *whole
        networks_this_hour: *whole
        has_auth_key: *bool
        device: *device
        certified_os_version: *text
        risk_metric: *whole
        chain_keys: *texts
        enrolled_at: *time
        last_seen_at: *time
        granted_at: *time
        revoked_at: *time
        deleted_at: *time
    Preview:
      type: object
      required: [policy_version, active_days, devices, sampled, current, proposed, newly_denied, by_finding, by_model, by_os]
      properties:
        policy_version: { type: integer, description: The version that it is compared with }
        active_days: *whole
        devices: *whole
        sampled: { type: number, description: "The share of instances that was read. Divide each count by it" }
        unreported: { type: integer, description: Instances that report no model or versions }
        current: &counts { type: object, properties: { allowed: *whole, flagged: *whole, denied: *whole } }
        proposed: *counts
        newly_denied: *whole
        told_to_update: *whole
        newly_allowed: *whole
        denied_after_grace: *whole
        examples: { type: array, items: *text, description: Key hashes of some of the newly denied }
        by_platform:
          type: array
          items:
            type: object
            properties: { platform: *knownPlatform, devices: *whole, current: *counts, proposed: *counts, newly_denied: *whole }
        by_finding: &groups
          type: array
          items:
            type: object
            properties:
              name: *text
              rule: *text
              platform: *knownPlatform
              certified: { type: boolean, description: "For a model or a version, whether it is certified, and not only reported by the app" }
              devices: *whole
              flagged: *whole
              denied: *whole
              newly_denied: *whole
        by_model: *groups
        by_os: *groups
        by_patch_level: *groups
        by_app_version: *groups
        limits:
          type: object
          description: Whom the thresholds of use and the guards' limits would have hit, estimated from stored activity
          properties:
            instances: { type: integer, description: Those whose activity was read }
            sampled: *number
            hits:
              type: array
              items:
                type: object
                properties:
                  rule: *text
                  instances: *whole
                  at_most: { type: integer, description: "With those that it may have hit, depending on when in the hour they came" }
                  examples: *texts
        idle_patterns: { type: array, items: *text, description: New model patterns that match no instance }
        mode_changes:
          type: object
          description: The guards that would enforce more than they do, or stop enforcing
          additionalProperties: { enum: [enforce, observe] }
        degree_changes:
          type: object
          description: The new rule of each guard that would enforce by another percentage or other codes
          additionalProperties: *rule
        denies_most: { type: boolean, description: "Whether it newly denies over half of one platform's instances, and at least 20" }
        warning: { type: string, description: The guards and apps in the policy that the settings no longer have }
        lock_out: { type: string, description: Why applying it would need force }
