"""Words an answer with the operator's model."""

from scout_shared.surfaces.aws.api import ApiHandler

handler = ApiHandler("/ask")
