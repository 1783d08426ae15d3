"""Detects pages that stand in for content: bot checks, consent walls, soft 404s and empty script shells.

Such a wall is short and mostly made of stock phrases, whereas a real page may mention any of them.
"""

import re
from collections.abc import Iterable
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from scout_shared.document import Document
from scout_shared.errors import ScoutError
from scout_shared.extraction.html.walk import parse_page
from scout_shared.text.markup import without_targets

_MOST_CHARS = 20_000
_TITLE_BREAK = re.compile(r"\s[-–—·•»/]\s|[|:_]")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|[\n。！？]")
_QUOTED = re.compile(r'["“„«][^"“”«»\n]{3,200}["”“»]|`[^`]*`')
_BLOCKS = "p, div, h1, h2, h3, h4, li, br, td, button, section, noscript"

# Characters of main content past which a page is no such wall.
_BOT_CHECK_CHARS = 1_500
_MISSING_CHARS = 700
_CONSENT_CHARS = 5_000
_SHELL_CHARS = 600
_BARE_CHARS = 200
_BOT_CHECK_SOURCE_CHARS = 60_000

_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, #___gatsby, #react-root, #svelte, #q-app, app-root, [ng-app], [ng-view]"
_SCRIPT_TAG = re.compile(r"(?i)<script\b(?![^<>]{0,200}json)")
_FRAMEWORK_MARKS = ("__NEXT_DATA__", "__next_f", "__NUXT", "data-reactroot", "ng-version", "__sveltekit", "__remix")


def _phrases(text: str) -> tuple[str, ...]:
    """Phrases must be written as `normalise` leaves them."""
    return tuple(phrase.strip() for line in text.split("\n") for phrase in line.split("|") if phrase.strip())


# Markup of the challenge page itself, not of the sensor script that these vendors add to every page.
VENDOR_MARKUP = {
    "Akamai": ("sec-if-cpt-container", "/_sec/cp_challenge/", "/_sec/verify?provider="),
    "Anubis": ("anubis_challenge", "/.within.website/x/cmd/anubis/"),
    "AWS WAF": ("window.gokuProps", "AwsWafIntegration.checkForceRefresh"),
    "Cloudflare": ("_cf_chl_opt", "cf-browser-verification", 'data-translate="block_headline"'),
    "DataDome": ("captcha-delivery.com/c.js", "captcha-delivery.com/i.js", "captcha-delivery.com/captcha"),
    "DDoS-Guard": ("/ddos-guard/js-challenge",),
    "F5": ('window["bobcmn"]',),
    "Imperva": ("_Incapsula_Resource?CWUDNSAI", "_Incapsula_Resource?SWUDNSAI", "distil_r_captcha"),
    "Kasada": ("KPSDK.scriptStart",),
    "PerimeterX": ('id="px-captcha"', "id='px-captcha'", "/captcha/captcha.js?a="),
    "SiteGround": ("/.well-known/sgcaptcha",),
    "Sucuri": ("sucuri_cloudproxy_js",),
}

CAPTCHA_WIDGETS = ("g-recaptcha", "h-captcha", "cf-turnstile")

BOT_TITLES = _phrases("""
    just a moment | one moment please | one more step | please wait | attention required | access denied | blocked
    access to this page has been denied | forbidden | 403 forbidden | 403 | request rejected | request blocked
    too many requests | 429 too many requests | security check | security verification | human verification
    bot verification | robot check | robot or human | are you a robot | are you human | captcha | client challenge
    pardon our interruption | verifying your request | checking your browser | making sure you're not a bot
    vercel security checkpoint | ddos guard | verification required | you have been blocked | nur einen moment
    einen moment | zugriff verweigert | sicherheitsüberprüfung | un instant | accès refusé | un momento
    acceso denegado | um momento | acesso negado | ci siamo quasi | accesso negato | even geduld | cierpliwości
    bir dakika lütfen | один момент | доступ запрещен | доступ ограничен | вы не робот | 请稍候 | 安全验证 | 访问被拒绝
    しばらくお待ちください | 잠시만 기다리십시오
""")
BOT_PHRASES = _phrases("""
    you are human | you're human | you are a human | you're a human | you are not a robot | you're not a robot
    not a bot | are you a robot | are you a human | made by a human | think you were a bot | i'm not a robot
    checking your browser | verifying your browser | verifying your request | request is being verified
    checking if the site connection is secure | review the security of your connection
    performing security verification | javascript and cookies to continue | enable js and disable any ad blocker
    complete the security check | complete the following challenge | solve the captcha | complete the captcha
    characters you see | press hold | unusual traffic from your | unusual activity from your | you have been blocked
    you've been blocked | your request has been blocked | your request was blocked | the requested url was rejected
    incapsula incident | you don't have permission to access | access to this page has been denied
    you are being rate limited | sie ein mensch sind | sie kein roboter sind | du ein mensch bist
    browser wird überprüft | sie wurden blockiert | vous êtes humain | vous êtes un humain | n'êtes pas un robot
    vous avez été bloqué | de votre navigateur avant | eres humano | es un ser humano | eres un ser humano
    no eres un robot | você é humano | não é um robô | essere un essere umano | sei un essere umano | non sei un robot
    u een mens bent | je een mens bent | geen robot bent | jesteś człowiekiem | nie jesteś robotem | insan olduğunuz
    вы человек | вы не робот | а не робот | проверка браузера | 您是真人 | 是否是真人 | 人机验证 | 完成安全验证
    人間であること | ロボットではありません | 사람인지 확인 | 로봇이 아닙니다
""")
# Words common in the rest of a bot check's text.
BOT_WORDS = _phrases("""
    captcha | robot | bots | automated | security | verif | browser | javascript | cookies | blocked | ray id
    reference | your ip | ip address | few seconds | try again | user agent | site owner | support id | your request
    credentials | log in | logging in | challenge | select all | sicherheit | sekunden | sécurité | secondes
    navigateur | segur | segundos | navegador | sicurezza | seconden | безопасност | секунд | 安全 | 几秒 | セキュリティ
    数秒 | 보안
""")

MISSING_TITLES = _phrases("""
    404 | 410 gone | not found | page not found | file not found | article not found | post not found
    product not found | content not found | document not found | nothing found | page does not exist
    page doesn't exist | page unavailable | page cannot be found | page can't be found | page could not be found
    page not available | page no longer exists | page is no longer available | page isn't available | page was not found
    we can't find article | we couldn't find article | we couldn't find post | we couldn't find product
    we can't find page | we couldn't find page | nicht gefunden | seite nicht gefunden | seite wurde nicht gefunden
    seite existiert nicht | page introuvable | page non trouvée | página no encontrada | página não encontrada
    pagina non trovata | pagina niet gevonden | nie znaleziono strony | strona nie została znaleziona
    sidan hittades inte | sayfa bulunamadı | страница не найдена | 页面不存在 | 页面未找到 | 找不到页面 | 找不到網頁
    ページが見つかりません | ページが見つかりませんでした | 페이지를 찾을 수 없습니다
""")
MISSING_FILLER = frozenset(
    _phrases("404 | error | http | oops | whoops | sorry | the | this | that | fehler | die | erreur | errore | ошибка")
)
MISSING_PHRASES = _phrases("""
    page you are looking for | page you're looking for | page you were looking for | page you requested
    page you asked for | requested page could not | requested page was not | requested url was not found
    page doesn't exist | page does not exist | page no longer exists | can't find that page | can't find the page
    couldn't find that page | couldn't find the page | could not find that page | could not find the page
    page could not be found | page can't be found | page cannot be found | nothing was found at this location
    gesuchte seite | angeforderte seite | seite existiert nicht | page que vous cherchez | page que vous recherchez
    page demandée | página que buscas | página que busca | página solicitada | página que você procura
    pagina che stai cercando | pagina die je zoekt | такой страницы | запрашиваемая страница | 访问的页面不存在
    お探しのページ
""")
MISSING_WORDS = _phrases("404 | not found | sorry | oops | home | search | go back | moved | removed | url | address")

CONSENT_WORDS = _phrases("""
    cookie | consent | our partners | personalised | personalized | personal data | privacy | advertising | tracking
    accept all | reject all | legitimate interest | einwillig | zustimm | datenschutz | werbung | unsere partner
    akzeptier | nos partenaires | publicit | confidentialité | données personnelles | privacidad | publicidad | consenso
    pubblicit | toestemming | advertenties | samtyck | zgod | согласи
""")
CONSENT_BUTTONS = _phrases("""
    accept | agree | allow all | consent | akzeptier | zustimm | einverstanden | acept | aceit | accett | akkoord
    godkänn | zgadzam | akceptuj | принять | 同意
""")
CONSENT_TITLES = _phrases("""
    before you continue | we value your privacy | your privacy choices | privacy gate | cookie consent | cookiewall
    bevor sie zu | bevor sie fortfahren | avant d'accéder | avant de continuer | antes de ir a | antes de continuar
    prima di continuare | voordat je verdergaat
""")
POLICY_TITLES = _phrases("""
    cookie | privacy | consent | gdpr | datenschutz | confidentialité | privacidad | terms | legal | impressum
    tracking
""")

SHELL_PHRASES = _phrases("""
    enable javascript | enable js | javascript enabled | javascript is required | javascript required
    requires javascript | javascript is disabled | javascript is not available | javascript is not enabled
    javascript must be | needs javascript | need javascript | without javascript | turn on javascript
    javascript to run | javascript disabled | please enable it | javascript is turned off | support javascript
    supported browser | browser is not supported | javascript aktivier | aktivieren sie javascript
    aktiviere javascript | activer javascript | activez javascript | habilita javascript | habilite javascript
    activa javascript | ative o javascript | abilita javascript | включите javascript | 启用 javascript | 启用javascript
    javascriptを有効 | javascript を有効
""")
LOADING_PHRASES = _phrases("""
    loading | please wait | one moment | wird geladen | lädt | chargement | cargando | carregando
    caricamento | загрузка | 加载中 | 読み込み中
""")
# The other words that a loading notice may have.
LOADING_FILLER = frozenset(
    _phrases("""
    loading | please | wait | one | moment | a | just | the | this | your | our | we | is | are | now | still | while
    load | loads | page | content | app | application | data | article | site | results | may | take | few | seconds
    hold | on | be | patient | wird | geladen | lädt | die | seite | inhalt | bitte | warten | en | cours | veuillez
    patienter | por | favor | espere | aguarde | in | corso | 请稍候 | 正在加载中 | 页面加载中
""")
)


def normalise(text: str) -> str:
    """Lower-case words with single spaces between them."""
    return " ".join(re.findall(r"[\w']+", text.lower().replace("’", "'")))


def title_parts(title: str) -> list[str]:
    """The title and its parts between separators, one of which is the title without the site's name."""
    return [normalise(part) for part in (title, *_TITLE_BREAK.split(title))]


def mentions(text: str, phrases: Iterable[str]) -> bool:
    return any(phrase in text for phrase in phrases)


def share(sentences: list[str], phrases: tuple[str, ...]) -> float:
    """How much of the text lies in sentences that have one of `phrases`."""
    return sum(len(sentence) for sentence in sentences if mentions(sentence, phrases)) / sum(map(len, sentences), 1)


def _sentences(text: str) -> list[str]:
    """Quoted words are blanked, since a page that quotes a wall is not one."""
    unquoted = _QUOTED.sub(lambda quote: "q" * len(quote[0]), text[:_MOST_CHARS])
    return [sentence for part in _SENTENCE_BREAK.split(unquoted) if (sentence := normalise(part))]


class VisibleText:
    """A page's text, normalised for matching phrases. Each part is computed lazily, as most pages need none."""

    def __init__(self, html: str, title: str, document: Document) -> None:
        self.html = html
        self.title = title
        self.document = document

    @cached_property
    def content(self) -> list[str]:
        """The sentences of the main content."""
        return _sentences(without_targets(self.document.markdown))

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.content))

    @cached_property
    def headlines(self) -> list[str]:
        """The parts of the title and of the first heading."""
        heading = [heading.text for heading in self.document.outline[:1]]
        return [part for text in (self.title, self.document.title, *heading) for part in title_parts(text[:300])]

    @cached_property
    def tree(self) -> LexborHTMLParser:
        """A fresh tree without scripts, which leaves the page's own tree whole for hydration."""
        tree = parse_page(self.html)
        tree.strip_tags(["script", "style", "template", "svg", "title"])
        return tree

    @cached_property
    def text(self) -> str:
        """All the text, dialogs and navigation included."""
        for block in self.tree.css(_BLOCKS):
            block.insert_before("\n")
            block.insert_after("\n")
        return str(self.tree.text())

    @cached_property
    def all_sentences(self) -> list[str]:
        return _sentences("\n".join(filter(None, map(str.strip, self.text.split("\n")))))

    @cached_property
    def navigation(self) -> str:
        """The words of menus, headers and footers."""
        parts = self.tree.css("nav, header, footer, noscript, a, button")[:200]
        return normalise(" ".join(part.text(separator=" ")[:_MOST_CHARS] for part in parts))


def hard_block(page: VisibleText) -> ScoutError | None:
    """A bot check or a soft 404: the response holds no content at all."""
    if len(page.document.markdown) > 4 * _BOT_CHECK_CHARS:
        return None
    if name := _bot_check(page):
        return ScoutError("blocked", f"The site answered with {name} instead of the page. Try another source.")
    if _is_missing(page):
        return ScoutError("not_found", "The site says that this page does not exist. Check the address, or search.")
    return None


def soft_block(page: VisibleText) -> ScoutError | None:
    """A consent wall, script shell or blank page, whose hydration data may still hold the content."""
    if len(page.document.markdown) > 2 * _CONSENT_CHARS:
        return None
    if _is_consent_wall(page):
        return ScoutError("blocked", "The site answered with a consent wall instead of the page. Try another source.")
    if _is_shell(page):
        return ScoutError(
            "needs_javascript",
            "The page is empty until its scripts run. Read it with a browser (render=auto, with one installed), "
            "or try another source.",
        )
    if not page.document.markdown.strip():
        return ScoutError("unsupported_content", "The page holds no text. Check the address, or try another source.")
    return None


def looks_script_built(page: VisibleText) -> bool:
    return bool(_SCRIPT_TAG.search(page.html)) and (
        mentions(page.html, _FRAMEWORK_MARKS)
        or page.tree.css_first(_MOUNT_POINTS) is not None
        or any(map(_is_placeholder, page.all_sentences))
        or len(page.text.split()) * 1_000 < len(page.html)
    )


def _bot_check(page: VisibleText) -> str | None:
    if len(page.document.markdown) > 2 * _BOT_CHECK_CHARS or page.size > _BOT_CHECK_CHARS:
        return None
    small_file = len(page.html) < _BOT_CHECK_SOURCE_CHARS
    for vendor, marks in VENDOR_MARKUP.items() if small_file or page.size < _BARE_CHARS else ():
        if any(mark in page.html and mark not in page.text for mark in marks) and not _has_own_words(page):
            return f"a bot check ({vendor})"
    is_bare = small_file and not page.size and not _has_empty_mount(page)
    if is_bare and mentions(page.html, CAPTCHA_WIDGETS):
        return "a CAPTCHA"
    # The classifier may keep any fragment of a wall, so all of a small page's text is checked too.
    titled = any(headline in BOT_TITLES for headline in page.headlines)
    whole = (titled or page.size < _BARE_CHARS) and sum(map(len, page.all_sentences)) <= _BOT_CHECK_CHARS
    if _reads_as_bot_check(page.content, titled) or (whole and _reads_as_bot_check(page.all_sentences, titled)):
        return "a bot check or an access denial"
    return None


def _reads_as_bot_check(sentences: list[str], titled: bool) -> bool:
    phrased = sum(mentions(sentence, BOT_PHRASES) for sentence in sentences)
    if not phrased and not titled:
        return False
    stock = share(sentences, BOT_PHRASES + BOT_WORDS + (BOT_TITLES if titled else ()))
    if titled:
        return not sentences or stock >= (0.3 if phrased else 0.7)
    return stock >= 0.6 and (phrased > 1 or sum(map(len, sentences)) <= 2 * _BARE_CHARS)


def _has_own_words(page: VisibleText) -> bool:
    """Whether the page is a real one that carries a vendor's markup, say for a form."""
    stock = BOT_PHRASES + BOT_WORDS
    return page.size > 2 * _BARE_CHARS and share(page.content, stock) == 0


def _is_missing(page: VisibleText) -> bool:
    titled = any(map(_says_missing, page.headlines))
    if not titled and len(page.document.markdown) > 2 * _MISSING_CHARS:
        return False
    apology = any(mentions(sentence, MISSING_PHRASES) for sentence in page.content[:5])
    stock = share(page.content, MISSING_PHRASES + MISSING_WORDS)
    if titled:
        return apology or page.size <= _BARE_CHARS or (page.size <= _MISSING_CHARS and stock >= 0.5)
    opening = apology or any(map(_says_missing, page.content[:1]))
    return opening and page.size <= 2 * _BARE_CHARS and stock >= 0.6


def _says_missing(headline: str) -> bool:
    words = headline.split()
    rest = " ".join(word for word in words if word not in MISSING_FILLER)
    return rest in MISSING_TITLES or (not rest and "404" in words)


def _is_consent_wall(page: VisibleText) -> bool:
    markdown = page.document.markdown
    if len(markdown) > _BARE_CHARS and not mentions(markdown.lower(), ("cookie", "consent", "tracking", "partner")):
        return False
    titled = any(headline.startswith(CONSENT_TITLES) for headline in page.headlines)
    if not titled and mentions(normalise(page.title), POLICY_TITLES):
        return False
    # When no main content was found, the dialog may be all there is, unless scripts have yet to fill the page.
    bare = page.size == 0 or set(page.content) <= set(page.headlines)
    if bare and not titled and _has_empty_mount(page):
        return False
    sentences = page.all_sentences if bare else page.content
    stock = share(sentences, CONSENT_WORDS + CONSENT_TITLES)
    if page.size > _CONSENT_CHARS or stock < (0.4 if titled else 0.7):
        return False
    controls = page.tree.css("button, input[type=submit], [role=button], a")
    labels = (normalise(control.text() or control.attributes.get("value") or "") for control in controls)
    return titled or any(len(label) < 50 and mentions(label, CONSENT_BUTTONS) for label in labels)


def _is_shell(page: VisibleText) -> bool:
    if len(page.document.markdown) > 2 * _SHELL_CHARS or page.size > _SHELL_CHARS:
        return False
    own = [line for line in page.content if not _is_placeholder(line) and line not in page.headlines]
    if any(map(only_says_loading, page.content)) and _has_only_loading_text(page):
        return True
    if not _SCRIPT_TAG.search(page.html):
        return not own and (share(page.all_sentences, SHELL_PHRASES) > 0.5 or _has_empty_mount(page))
    if not own:
        return not page.content or any(map(_is_placeholder, page.all_sentences)) or _has_empty_mount(page)
    if share(page.content, SHELL_PHRASES) >= 0.6:
        return True
    # A menu or a footer around an empty application is still no content.
    return page.size <= _BARE_CHARS and _has_empty_mount(page) and all(line in page.navigation for line in own)


def _has_only_loading_text(page: VisibleText) -> bool:
    rest = [line for line in page.content if line not in page.headlines and not _is_filler(line)]
    return sum(map(len, rest)) <= _BARE_CHARS and all(line in page.navigation for line in rest)


def only_says_loading(sentence: str) -> bool:
    """True for "Loading, please wait", but not for "Loading bay closed"."""
    return mentions(sentence, LOADING_PHRASES) and _is_filler(sentence)


def _is_filler(sentence: str) -> bool:
    words = sentence.split()
    known = [word in LOADING_FILLER or word in LOADING_PHRASES for word in words]
    return any(known) and all(is_known or word.isdecimal() for word, is_known in zip(words, known, strict=True))


def _is_placeholder(sentence: str) -> bool:
    loading = len(sentence) < 30 and sentence.startswith((*LOADING_PHRASES, "skip to"))
    return loading or (len(sentence) < 200 and mentions(sentence, SHELL_PHRASES))


def _has_empty_mount(page: VisibleText) -> bool:
    texts = (normalise(mount.text()[:_SHELL_CHARS]) for mount in page.tree.css(_MOUNT_POINTS)[:5])
    return any(not text or _is_placeholder(text) for text in texts)
