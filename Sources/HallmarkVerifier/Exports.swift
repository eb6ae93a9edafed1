// Error codes, environments and categories appear in this module's API, so importing it brings them along.
@_exported import HallmarkWire
