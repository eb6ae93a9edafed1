import HallmarkCore

extension Doctor {
    /// There is no check for a finalized database.
    static func checkUpgrade(of deployment: Deployment, rules: ServiceRules) -> [Check] {
        if deployment.isFinalized { return [] }
        do { try deployment.requireAllows(rules) } catch { return [Check("upgrade", .fault, "\(error)")] }
        let detail =
            "The database is not finalized, so the previous release can still serve it and some new features are "
            + "refused. Once every replica has this release, run `hallmark database finalize`."
        return [Check("upgrade", .warning, detail)]
    }
}
