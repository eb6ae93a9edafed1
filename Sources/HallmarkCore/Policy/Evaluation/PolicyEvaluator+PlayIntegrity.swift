import HallmarkWire

/// Turns Play Integrity's verdicts into findings. Google adds values without notice, so an unknown one is ignored.
extension PolicyEvaluator {
    mutating func check(_ result: PlayIntegrityResult) {
        switch result.status {
        case .missing:
            add(.playMissing, "The app sent no Play Integrity token with its latest chain.")
        case .invalid:
            add(.playInvalid, "The Play Integrity token is invalid." + (result.reason.map { " \($0)" } ?? ""))
        case .valid:
            checkVerdicts(in: result)
        }
    }

    /// A phone can cause `UNEVALUATED`, so that value must not pass where a bad verdict would not.
    private mutating func checkVerdicts(in result: PlayIntegrityResult) {
        if !result.deviceRecognition.contains(where: {
            $0 == "MEETS_DEVICE_INTEGRITY" || $0 == "MEETS_STRONG_INTEGRITY"
        }) {
            add(.playDevice, "Google Play does not say that the phone meets device integrity.")
        }
        if let verdict = result.appRecognition, verdict == "UNRECOGNIZED_VERSION" || verdict == "UNEVALUATED" {
            add(.playApp, "Google Play's verdict on the app is \(verdict).")
        }
        if let verdict = result.licensing, verdict == "UNLICENSED" || verdict == "UNEVALUATED" {
            add(.playLicense, "Google Play's verdict on the user's licence is \(verdict).")
        }
        if let verdict = result.playProtect, verdict == "MEDIUM_RISK" || verdict == "HIGH_RISK" {
            add(.playProtect, "Play Protect's verdict on the phone's other apps is \(verdict).")
        }
    }
}
