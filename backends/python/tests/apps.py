"""One API in each framework. Every route answers with the verdict, and with the body that its handler read."""

import hashlib
import json
import os

import django
import flask
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import JsonResponse
from django.urls import path
from fastapi import Depends, FastAPI, Request
from hallmark.asgi import GuardMiddleware, verdict_of
from hallmark.django import Hallmark as DjangoHallmark
from hallmark.fastapi import Hallmark as FastAPIHallmark
from hallmark.flask import Hallmark as FlaskHallmark
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import JSONResponse
from starlette.routing import Route
from support import GUARDS

SETTINGS = json.loads(os.environ["TEST_SETTINGS"])
urlpatterns = []


def answer(verdict, body):
    observed = verdict.refusal and verdict.refusal.code
    return {"instance": verdict.instance_id, "observed": observed, "body": hashlib.sha256(body).hexdigest()}


def fastapi_app():
    hallmark, app = FastAPIHallmark(**SETTINGS), FastAPI()

    def account(request: Request):
        return request.headers.get("account")

    def add(name):
        guard = Depends(hallmark.guard(name, account=account))

        @app.post(f"/{name}/{{rest:path}}")
        async def view(request: Request, verdict=guard):
            return answer(verdict, await request.body())

    for name in GUARDS:
        add(name)
    return app


def starlette_app():
    hallmark = FastAPIHallmark(**SETTINGS)

    async def account(scope):
        return Request(scope).headers.get("account")

    async def view(request):
        return JSONResponse(answer(verdict_of(request.scope), await request.body()))

    def route(name):
        guard = Middleware(GuardMiddleware, hallmark, name, account)
        return Route(f"/{name}/{{rest:path}}", view, methods=["POST"], middleware=[guard])

    return Starlette(routes=[route(name) for name in GUARDS])


def flask_app():
    hallmark, app = FlaskHallmark(**SETTINGS), flask.Flask(__name__)
    # A worker inherits what was loaded before the fork.
    hallmark.refresh()

    def view(rest=""):
        return answer(hallmark.verdict(), flask.request.get_data())

    for name in GUARDS:
        guarded = hallmark.guard(name, account=lambda: flask.request.headers.get("account"))(view)
        app.post(f"/{name}/<path:rest>", endpoint=name)(guarded)
    return app


def set_up_django(is_async):
    settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="test")
    django.setup()
    hallmark = DjangoHallmark(**SETTINGS)

    def view(request, rest):
        return JsonResponse(answer(hallmark.verdict(request), request.body))

    async def async_view(request, rest):
        return view(request, rest)

    for name in GUARDS:
        guard = hallmark.guard(name, account=lambda request: request.headers.get("account"))
        urlpatterns.append(path(f"{name}/<path:rest>", guard(async_view if is_async else view)))


def django_wsgi_app():
    set_up_django(is_async=False)
    return get_wsgi_application()


def django_asgi_app():
    set_up_django(is_async=True)
    return get_asgi_application()
