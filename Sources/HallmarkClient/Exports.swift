// Error codes and the remote configuration appear in this module's API, so importing it brings them along.
@_exported import HallmarkWire
