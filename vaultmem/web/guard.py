"""Who may ask, and what a page may do. Any site and any local user can reach a loopback port."""

from __future__ import annotations

import secrets

from flask import Flask, Response, request

#: Nothing inline, nothing from elsewhere: text that slipped into a page still could not act.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, a browser sends our own forms with the Origin "null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}
NO_TOKEN = (
    "Open the whole address that `vaultmem ui` printed. It changes with each run.\n"
    "请打开 `vaultmem ui` 输出的完整地址。每次运行的地址都不同。\n"
)


class Guard:
    def __init__(self, port: int) -> None:
        self.token = secrets.token_urlsafe(24)
        suffix = "" if port == 80 else f":{port}"
        self._hosts = {f"127.0.0.1{suffix}", f"localhost{suffix}"}
        # Cookies go by host alone, and two viewers may run at once.
        self._cookie = f"vaultmem-{port}"

    def protect(self, app: Flask) -> None:
        app.secret_key = secrets.token_bytes()
        app.config.update(
            SESSION_COOKIE_NAME=f"{self._cookie}-notices", SESSION_COOKIE_SAMESITE="Strict"
        )
        app.before_request(self._check)
        app.after_request(self._seal)

    def _check(self) -> Response | None:
        host = request.headers.get("Host", "").lower()
        if host not in self._hosts:  # A site that has pointed its own name at this machine.
            return _refusal("This viewer answers only at 127.0.0.1.\n")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            return _refusal("This viewer answers only its own pages.\n")
        if request.method in ("GET", "HEAD") and self._is_token(request.args.get("token")):
            return None
        # To SameSite, a page on another port is the same site, so its requests carry the cookie.
        if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
            return _refusal(NO_TOKEN)
        return None if self._is_token(request.cookies.get(self._cookie)) else _refusal(NO_TOKEN)

    def _seal(self, response: Response) -> Response:
        response.headers.update(HEADERS)
        if request.endpoint != "static" or response.status_code == 403:
            response.headers["Cache-Control"] = "no-store"
        if response.status_code != 403 and self._is_token(request.args.get("token")):
            response.set_cookie(self._cookie, self.token, httponly=True, samesite="Strict")
        return response

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self.token.encode())


def _refusal(text: str) -> Response:
    return Response(text, 403, mimetype="text/plain")
