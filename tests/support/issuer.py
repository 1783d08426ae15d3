"""An OAuth issuer on loopback, with client registration and PKCE. Its user signs in at once."""

import base64
import hashlib
import secrets
import time
from functools import cache
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.support.web import json_page, redirect


@cache
def private_key(name):
    return ec.generate_private_key(ec.SECP256R1()) if name == "curve" else rsa.generate_private_key(65537, 2048)


def algorithm(name):
    return "ES256" if name == "curve" else "RS256"


class Issuer:
    def __init__(self, web, metadata_path="/login/.well-known/openid-configuration"):
        self.url = f"{web.origin}/login/"
        self.variables = {"SCOUT_OAUTH_ISSUER": self.url, "SCOUT_OAUTH_AUDIENCE": "scout"}
        self.published = ["first"]
        self._grants = {}
        self.metadata = {
            "issuer": self.url,
            "jwks_uri": web.direct("/login/keys", self._keys),
            "registration_endpoint": web.direct("/login/register", self._register),
            "authorization_endpoint": web.direct("/login/authorize", self._authorize),
            "token_endpoint": web.direct("/login/token", self._exchange),
            "response_types_supported": ["code"],
            "token_endpoint_auth_methods_supported": ["none"],
            "code_challenge_methods_supported": ["S256"],
        }
        web.direct(metadata_path, lambda visit: json_page(self.metadata))

    def claims(self, **changes):
        """None leaves a claim out."""
        claims = {"iss": self.url, "aud": "scout", "sub": "ann", "exp": int(time.time()) + 3600} | changes
        return {name: value for name, value in claims.items() if value is not None}

    def token(self, key="first", kid=None, **changes):
        return jwt.encode(self.claims(**changes), private_key(key), algorithm(key), {"kid": kid or key})

    def _keys(self, visit):
        def public(name):
            return jwt.get_algorithm_by_name(algorithm(name)).to_jwk(private_key(name).public_key(), as_dict=True)

        return json_page({"keys": [public(name) | {"kid": name} for name in self.published]})

    def _register(self, visit):
        return json_page(visit.params | {"client_id": "chat", "token_endpoint_auth_method": "none"}, 201)

    def _authorize(self, visit):
        code, asked = secrets.token_hex(8), visit.params
        self._grants[code] = asked
        return redirect(f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}")

    def _exchange(self, visit):
        asked = self._grants.pop(visit.params["code"])
        proof = base64.urlsafe_b64encode(hashlib.sha256(visit.params["code_verifier"].encode()).digest())
        if proof.decode().rstrip("=") != asked["code_challenge"]:
            return json_page({"error": "invalid_grant"}, 400)
        token = self.token(aud=asked["resource"], scope=asked.get("scope"))
        return json_page({"access_token": token, "token_type": "Bearer", "expires_in": 3600})
