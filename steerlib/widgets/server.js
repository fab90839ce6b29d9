// Runs in the page of `steerlib studio`, and displays a banner while its kernel is unreachable.

const CHECK_INTERVAL_MS = 2000;
const { baseUrl, kernelId } = JSON.parse(document.getElementById("jupyter-config-data").text);

const banner = document.createElement("div");
banner.role = "alert";
banner.hidden = true;
banner.style.cssText =
  "position:fixed;inset:0 0 auto;z-index:9999;padding:12px 16px;background:#a34700;color:#fff;" +
  "font:600 15px system-ui,sans-serif";
document.body.append(banner);

async function findFailure() {
  const response = await fetch(`${baseUrl}api/kernels/${kernelId}`).catch(() => null);
  if (response?.ok) return "";
  return response?.status === 404
    ? "This page's kernel has stopped. Copy your text, then reload the page."
    : "The studio's server has stopped. Copy your text, then run “steerlib studio” again.";
}

async function updateBanner() {
  const failure = await findFailure();
  if (banner.textContent !== failure) banner.textContent = failure;
  banner.hidden = !failure;
  setTimeout(updateBanner, CHECK_INTERVAL_MS);
}

setTimeout(updateBanner, CHECK_INTERVAL_MS);
