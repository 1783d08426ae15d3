"""Every route of every API."""

from scout_shared.surfaces.http.routes import all_apis

ROUTES = [route for api in all_apis() for route in api.routes]
