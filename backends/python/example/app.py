"""An API with a route at each level. `run` installs the library and serves this."""

import os
from typing import Annotated

from fastapi import Depends, FastAPI, Header, Request
from hallmark.fastapi import Hallmark, Verdict

audiences = os.environ["HALLMARK_AUDIENCE"].split(",")
hallmark = Hallmark(
    os.environ["HALLMARK_URL"],
    apps=[audience.removeprefix("test:") for audience in audiences],
    test_root=audiences[0].startswith("test:"),
    private_url=os.environ["HALLMARK_PRIVATE_URL"],
    key=os.environ["HALLMARK_KEY"],
)
app = FastAPI()


async def signed_in_account(example_account: Annotated[str | None, Header()] = None) -> str | None:
    """A real API takes the account from its session, and never from a header that the client chooses."""
    return example_account


async def answer(verdict: Verdict, request: Request) -> dict[str, object]:
    observed = verdict.refusal and verdict.refusal.code
    return {"instance_id": verdict.instance_id, "observed": observed, "body_bytes": len(await request.body())}


@app.post("/token")
async def token(verdict: Annotated[Verdict, Depends(hallmark.guard("token"))], request: Request) -> object:
    return await answer(verdict, request)


@app.post("/proof")
async def proof(verdict: Annotated[Verdict, Depends(hallmark.guard("proof"))], request: Request) -> object:
    return await answer(verdict, request)


@app.post("/assertion")
async def assertion(
    verdict: Annotated[Verdict, Depends(hallmark.guard("assertion", account=signed_in_account))], request: Request
) -> object:
    return await answer(verdict, request)
