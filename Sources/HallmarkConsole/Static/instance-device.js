import { html } from "./dom.js";
import { moment, platformName } from "./format.js";
import { reportedSystem } from "./instance-table.js";
import { card, facts, remark } from "./widgets.js";

/** @param {boolean | undefined} value */
function yesOrNo(value) {
  if (value === undefined) return "";
  return value ? "Yes" : "No";
}

/** @param {Instance} instance */
export function deviceCard(instance) {
  const isApple = !instance.android;
  const rows = facts([
    ["Model", instance.device?.model],
    ["OS", reportedSystem(instance)],
    ["OS build", instance.device?.os_build],
    ["OS when attested", isApple && instance.certified_os_version],
    ["App version", instance.device?.app_version],
    ["Platform", platformName(instance.platform)],
    ["App", instance.app_id],
    ["Instance ID", html("code", "", instance.instance_id)],
    ["Kind", instance.kind],
    ["Auth key", isApple && yesOrNo(instance.has_auth_key)],
    ["Risk metric", instance.risk_metric?.toString()],
    ["Counter", isApple && instance.counter.toString()],
    ["Enrolled", moment(instance.enrolled_at)],
    ["Last assertion", moment(instance.last_seen_at)],
    ["Last token", moment(instance.granted_at)],
    ["Revoked", moment(instance.revoked_at)],
    ["Deleted", moment(instance.deleted_at)],
  ]);
  return card("Phone", "The app reports the model and versions itself", rows);
}

/** @param {AndroidFacts} android */
export function certifiedCard(android) {
  return card(
    "Certified facts",
    `As of ${moment(android.certified_at)}`,
    facts([
      ["Boot", `${android.boot_state}, ${android.locked ? "locked" : "unlocked"}`],
      ["Boot key", html("code", "", android.boot_key)],
      ["Security level", android.security_level === "tee" ? "TEE" : "StrongBox"],
      ["Provisioning", android.provisioning],
      ["Brand", android.brand],
      ["Model", android.model],
      ["OS version", android.os_version],
      ["Patch level", android.os_patch_level ?? "Unknown"],
      ["Vendor patch level", android.vendor_patch_level],
      ["Boot patch level", android.boot_patch_level],
      ["Version code", android.version_code.toString()],
      ["Signer", html("code", "", android.signer)],
    ]),
    remark("The OS states the version code and the signer, so they are only as trustworthy as the boot."),
  );
}

/** @param {PlayIntegrity} result */
export function playIntegrityCard(result) {
  return card(
    "Play Integrity",
    result.testing_response ? "Set in the Play Console for a tester" : "Google’s verdicts",
    facts([
      ["Token", result.status],
      ["Device", result.status === "valid" && (result.device_recognition.join(", ") || "Meets nothing")],
      ["App", result.app_recognition],
      ["Licence", result.licensing],
      ["Play Protect", result.play_protect],
    ]),
  );
}
