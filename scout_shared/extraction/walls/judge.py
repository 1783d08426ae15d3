"""Tells a wall from a page. A wall is short and mostly made of its stock phrases; a page may mention any of them."""

import re

from scout_shared.errors import ScoutError
from scout_shared.extraction.walls import wording
from scout_shared.extraction.walls.screen import Screen, mentions, normal, share

# Characters of main content past which a page is no such wall.
_BOT_CHECK_CHARS = 1_500
_MISSING_CHARS = 700
_CONSENT_CHARS = 5_000
_SHELL_CHARS = 600
_BARE_CHARS = 200
_BOT_CHECK_SOURCE_CHARS = 60_000

_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, #___gatsby, #react-root, #svelte, #q-app, app-root, [ng-app], [ng-view]"
_SCRIPT_TAG = r"(?i)<script\b(?![^<>]{0,200}json)"
_FRAMEWORK_MARKS = ("__NEXT_DATA__", "__next_f", "__NUXT", "data-reactroot", "ng-version", "__sveltekit", "__remix")


def hard_block(screen: Screen) -> ScoutError | None:
    """A wall with nothing behind it in these bytes."""
    if len(screen.document.markdown) > 4 * _BOT_CHECK_CHARS:
        return None
    if name := _bot_check(screen):
        return ScoutError("blocked", f"The site answered with {name} instead of the page. Try another source.")
    if _is_missing(screen):
        return ScoutError("not_found", "The site says that this page does not exist. Check the address, or search.")
    return None


def soft_block(screen: Screen) -> ScoutError | None:
    """A wall that may still have the content in its hydration data."""
    if len(screen.document.markdown) > 2 * _CONSENT_CHARS:
        return None
    if _is_consent_wall(screen):
        return ScoutError("blocked", "The site answered with a consent wall instead of the page. Try another source.")
    if _is_shell(screen):
        return ScoutError(
            "needs_javascript",
            "The page is empty until its scripts run. Read it with a browser (render=auto, with one installed), "
            "or try another source.",
        )
    if not screen.document.markdown.strip():
        return ScoutError("unsupported_content", "The page holds no text. Check the address, or try another source.")
    return None


def looks_script_built(screen: Screen) -> bool:
    return bool(re.search(_SCRIPT_TAG, screen.html)) and (
        mentions(screen.html, _FRAMEWORK_MARKS)
        or screen.tree.css_first(_MOUNT_POINTS) is not None
        or any(map(_is_placeholder, screen.everything))
        or len(screen.text.split()) * 1_000 < len(screen.html)
    )


def _bot_check(screen: Screen) -> str | None:
    if len(screen.document.markdown) > 2 * _BOT_CHECK_CHARS or screen.size > _BOT_CHECK_CHARS:
        return None
    small_file = len(screen.html) < _BOT_CHECK_SOURCE_CHARS
    for vendor, marks in wording.VENDOR_MARKUP.items() if small_file or screen.size < _BARE_CHARS else ():
        if any(mark in screen.html and mark not in screen.text for mark in marks) and not _has_own_words(screen):
            return f"a bot check ({vendor})"
    is_bare = small_file and not screen.size and not _has_empty_mount(screen)
    if is_bare and mentions(screen.html, wording.CAPTCHA_WIDGETS):
        return "a CAPTCHA"
    # The main content of a wall can be any scrap of it, so a small page is judged whole as well.
    titled = any(headline in wording.BOT_TITLES for headline in screen.headlines)
    whole = (titled or screen.size < _BARE_CHARS) and sum(map(len, screen.everything)) <= _BOT_CHECK_CHARS
    if _reads_as_bot_check(screen.content, titled) or (whole and _reads_as_bot_check(screen.everything, titled)):
        return "a bot check or an access denial"
    return None


def _reads_as_bot_check(sentences: list[str], titled: bool) -> bool:
    phrased = sum(mentions(sentence, wording.BOT_PHRASES) for sentence in sentences)
    if not phrased and not titled:
        return False
    stock = share(sentences, wording.BOT_PHRASES + wording.BOT_WORDS + (wording.BOT_TITLES if titled else ()))
    if titled:
        return not sentences or stock >= (0.3 if phrased else 0.7)
    return stock >= 0.6 and (phrased > 1 or sum(map(len, sentences)) <= 2 * _BARE_CHARS)


def _has_own_words(screen: Screen) -> bool:
    """Whether the page is a real one that carries a vendor's markup, say for a form."""
    stock = wording.BOT_PHRASES + wording.BOT_WORDS
    return screen.size > 2 * _BARE_CHARS and share(screen.content, stock) == 0


def _is_missing(screen: Screen) -> bool:
    titled = any(map(_says_missing, screen.headlines))
    if not titled and len(screen.document.markdown) > 2 * _MISSING_CHARS:
        return False
    apology = any(mentions(sentence, wording.MISSING_PHRASES) for sentence in screen.content[:5])
    stock = share(screen.content, wording.MISSING_PHRASES + wording.MISSING_WORDS)
    if titled:
        return apology or screen.size <= _BARE_CHARS or (screen.size <= _MISSING_CHARS and stock >= 0.5)
    opening = apology or any(map(_says_missing, screen.content[:1]))
    return opening and screen.size <= 2 * _BARE_CHARS and stock >= 0.6


def _says_missing(headline: str) -> bool:
    words = headline.split()
    rest = " ".join(word for word in words if word not in wording.MISSING_FILLER)
    return rest in wording.MISSING_TITLES or (not rest and "404" in words)


def _is_consent_wall(screen: Screen) -> bool:
    markdown = screen.document.markdown
    if len(markdown) > _BARE_CHARS and not mentions(markdown.lower(), ("cookie", "consent", "tracking", "partner")):
        return False
    titled = any(headline.startswith(wording.CONSENT_TITLES) for headline in screen.headlines)
    if not titled and mentions(normal(screen.title), wording.POLICY_TITLES):
        return False
    # When no main content was found, the dialog may be all there is, unless scripts have yet to fill the page.
    bare = screen.size == 0 or set(screen.content) <= set(screen.headlines)
    if bare and not titled and _has_empty_mount(screen):
        return False
    sentences = screen.everything if bare else screen.content
    stock = share(sentences, wording.CONSENT_WORDS + wording.CONSENT_TITLES)
    if screen.size > _CONSENT_CHARS or stock < (0.4 if titled else 0.7):
        return False
    controls = screen.tree.css("button, input[type=submit], [role=button], a")
    labels = (normal(control.text() or control.attributes.get("value") or "") for control in controls)
    return titled or any(len(label) < 50 and mentions(label, wording.CONSENT_BUTTONS) for label in labels)


def _is_shell(screen: Screen) -> bool:
    if len(screen.document.markdown) > 2 * _SHELL_CHARS or screen.size > _SHELL_CHARS:
        return False
    own = [line for line in screen.content if not _is_placeholder(line) and line not in screen.headlines]
    if any(map(only_says_loading, screen.content)) and _is_all_waiting(screen):
        return True
    if not re.search(_SCRIPT_TAG, screen.html):
        return not own and (share(screen.everything, wording.SHELL_PHRASES) > 0.5 or _has_empty_mount(screen))
    if not own:
        return not screen.content or any(map(_is_placeholder, screen.everything)) or _has_empty_mount(screen)
    if share(screen.content, wording.SHELL_PHRASES) >= 0.6:
        return True
    # A menu or a footer around an empty application is still no content.
    return screen.size <= _BARE_CHARS and _has_empty_mount(screen) and all(line in screen.furniture for line in own)


def _is_all_waiting(screen: Screen) -> bool:
    rest = [line for line in screen.content if line not in screen.headlines and not _is_filler(line)]
    return sum(map(len, rest)) <= _BARE_CHARS and all(line in screen.furniture for line in rest)


def only_says_loading(sentence: str) -> bool:
    """Unlike "Loading bay closed"."""
    return mentions(sentence, wording.LOADING_PHRASES) and _is_filler(sentence)


def _is_filler(sentence: str) -> bool:
    words = sentence.split()
    known = [word in wording.LOADING_FILLER or word in wording.LOADING_PHRASES for word in words]
    return any(known) and all(is_known or word.isdecimal() for word, is_known in zip(words, known, strict=True))


def _is_placeholder(sentence: str) -> bool:
    loading = len(sentence) < 30 and sentence.startswith((*wording.LOADING_PHRASES, "skip to"))
    return loading or (len(sentence) < 200 and mentions(sentence, wording.SHELL_PHRASES))


def _has_empty_mount(screen: Screen) -> bool:
    texts = (normal(mount.text()[:_SHELL_CHARS]) for mount in screen.tree.css(_MOUNT_POINTS)[:5])
    return any(not text or _is_placeholder(text) for text in texts)
