# Built from the repository's root. Debian keeps Chromium patched, so rebuild often.
FROM python:3.13-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends chromium fonts-liberation \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /var/task
COPY functions/browser/requirements.txt .
RUN pip install --no-cache-dir --only-binary :all: --requirement requirements.txt

COPY scout_shared scout_shared
COPY functions/browser/app.py .
# Lambda runs as another user, on a disk where only /tmp can be written.
RUN python -m compileall -q . && chmod -R a+rX .
ENV HOME=/tmp
USER nobody

ENTRYPOINT ["python", "-m", "awslambdaric"]
CMD ["app.handler"]
