/// This policy is only printed, never applied by default, so that an upgrade cannot lock anybody out.
enum StarterPolicy {
    static let text = """
        // Five flaws that Apple says may have been exploited, each with a fix for every line from iOS 15 on, so that a
        // fully updated phone always passes. The versions are from Apple's own CVE records, which each entry links first.
        // This is a start and not a feed: it ends in 2025. Run `hallmark policy preview` before you apply it.
        // It has no rule for Android, where one line covers every published fix: minimum_patch_level: "12 months ago".
        {
          // Without this, a phone could pass by claiming a newer OS. With it, a phone that updates attests a new key.
          require_certified_os: true,
          vulnerable_classes: [
            {
              id: "CVE-2023-32434", description: "An app can run code in the kernel.",
              models: ["*"], os: "iOS", fixed_in: ["15.7.7", "16.5.1"],
              references: ["https://www.cve.org/CVERecord?id=CVE-2023-32434", "https://support.apple.com/kb/HT213814"],
            },
            {
              id: "CVE-2023-38606", description: "An app can alter sensitive kernel state.",
              models: ["*"], os: "iOS", fixed_in: ["15.7.8", "16.6"],
              references: ["https://www.cve.org/CVERecord?id=CVE-2023-38606", "https://support.apple.com/kb/HT213841"],
            },
            {
              id: "CVE-2023-41064", description: "A crafted image can run code.",
              models: ["*"], os: "iOS", fixed_in: ["15.7.9", "16.6.1"],
              references: ["https://www.cve.org/CVERecord?id=CVE-2023-41064", "https://support.apple.com/kb/HT213905"],
            },
            // In these two, the fix for 17 is for iPads. Every iPhone that runs 17 can move to 18.
            {
              id: "CVE-2025-24201", description: "A web page can escape its sandbox.",
              models: ["*"], os: "iOS", fixed_in: ["15.8.4", "16.7.11", "17.7.6", "18.3.2"],
              references: ["https://www.cve.org/CVERecord?id=CVE-2025-24201", "https://support.apple.com/en-us/122281"],
            },
            {
              id: "CVE-2025-43300", description: "A crafted image can corrupt memory.",
              models: ["*"], os: "iOS", fixed_in: ["15.8.5", "16.7.12", "17.7.10", "18.6.2"],
              references: ["https://www.cve.org/CVERecord?id=CVE-2025-43300", "https://support.apple.com/en-us/124925"],
            },
          ],
        }
        """
}
