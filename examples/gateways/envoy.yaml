# Envoy checks each request's Hallmark-Token by itself. docs/guides/proxy.md explains it.
# Edit the issuer, the audience and the addresses, and add your domains and TLS.
static_resources:
  listeners:
  - address: { socket_address: { address: 127.0.0.1, port_value: 8000 } }
    filter_chains:
    - filters:
      - name: envoy.filters.network.http_connection_manager
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: api
          use_remote_address: true
          # Only a WebSocket may upgrade. After an upgrade to h2c, later requests would skip the check.
          upgrade_configs: [{ upgrade_type: websocket }]
          route_config:
            virtual_hosts:
            - name: api
              domains: ["*"]
              routes:
              - { match: { prefix: / }, route: { cluster: backend, timeout: 0s } }
              request_headers_to_add:
              - header: { key: Hallmark-Verdict, value: valid }
          # Envoy refuses with 401, which signs many apps out. The SDK needs a 403 with an action. The first match wins.
          local_reply_config:
            mappers:
            - filter:
                extension_filter:
                  name: envoy.access_loggers.extension_filters.cel
                  typed_config:
                    "@type": &cel type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                    expression: response.code_details == 'jwt_authn_access_denied{Jwt_is_missing}'
              status_code: 403
              headers_to_add:
              - header: { key: Hallmark-Error, value: token_missing }
              - header: { key: Hallmark-Action, value: renew }
            - filter:
                extension_filter:
                  name: envoy.access_loggers.extension_filters.cel
                  typed_config:
                    "@type": *cel
                    expression: response.code_details == 'jwt_authn_access_denied{Jwt_is_expired}'
              status_code: 403
              headers_to_add:
              - header: { key: Hallmark-Error, value: token_expired }
              - header: { key: Hallmark-Action, value: renew }
            - filter:
                extension_filter:
                  name: envoy.access_loggers.extension_filters.cel
                  typed_config:
                    "@type": *cel
                    expression: response.code_details == 'jwt_authn_access_denied{Audiences_in_Jwt_are_not_allowed}'
              status_code: 403
              headers_to_add:
              - header: { key: Hallmark-Error, value: wrong_app }
              - header: { key: Hallmark-Action, value: stop }
            - filter:
                extension_filter:
                  name: envoy.access_loggers.extension_filters.cel
                  typed_config:
                    "@type": *cel
                    expression: response.code_details == 'jwt_authn_access_denied{Jwks_remote_fetch_is_failed}'
              status_code: 503
              headers_to_add:
              - header: { key: Hallmark-Error, value: unavailable }
              - header: { key: Hallmark-Action, value: retry }
              - header: { key: Retry-After, value: "1" }
            - filter:
                extension_filter:
                  name: envoy.access_loggers.extension_filters.cel
                  typed_config:
                    "@type": *cel
                    expression: response.code_details.startsWith('jwt_authn_access_denied')
              status_code: 403
              headers_to_add:
              - header: { key: Hallmark-Error, value: token_invalid }
              - header: { key: Hallmark-Action, value: renew }
          http_filters:
          # Some backends read a forged Hallmark_Kind or Hallmark.Kind as Hallmark-Kind.
          - name: envoy.filters.http.header_mutation
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
              mutations:
                request_mutations:
                - remove_on_match:
                    key_matcher:
                      safe_regex: { regex: "(?i)^hallmark[^a-z0-9](verdict|instance|kind|flags|body[^a-z0-9]sha256|error|action)$" }
          - name: envoy.filters.http.jwt_authn
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
              rules:
              - { match: { prefix: / }, requires: { provider_name: hallmark } }
              providers:
                hallmark:
                  # The first url in Hallmark's settings.
                  issuer: https://attest.example.com
                  audiences: ["ABCDE12345.com.example.app"]
                  from_headers: [{ name: Hallmark-Token }]
                  forward: true
                  require_expiration: true
                  # 0 would mean the default, which is 60.
                  clock_skew_seconds: 1
                  claim_to_headers:
                  - { header_name: Hallmark-Instance, claim_name: sub }
                  - { header_name: Hallmark-Kind, claim_name: kind }
                  remote_jwks:
                    http_uri: { uri: "http://127.0.0.1:8080/.well-known/jwks.json", cluster: hallmark, timeout: 5s }
                    # Envoy does not fetch again for an unknown key, so keep this well under signing_key_lead.
                    cache_duration: 300s
                    async_fetch: {}
          - name: envoy.filters.http.router
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
  clusters:
  - name: backend
    type: STRICT_DNS
    dns_lookup_family: V4_PREFERRED
    load_assignment:
      cluster_name: backend
      endpoints:
      - lb_endpoints:
        - endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 3000 } } }
  # Hallmark's public listener. Whoever can change its reply can forge tokens, so use TLS across a network.
  - name: hallmark
    type: STRICT_DNS
    dns_lookup_family: V4_PREFERRED
    load_assignment:
      cluster_name: hallmark
      endpoints:
      - lb_endpoints:
        - endpoint: { address: { socket_address: { address: 127.0.0.1, port_value: 8080 } } }
