# One replica on SQLite, with only the required values.
image:
  repository: registry.example.com/hallmark
existingSecret: hallmark
settings:
  url: https://attest.example.com
  apps: [ABCDE12345.com.example.app]
