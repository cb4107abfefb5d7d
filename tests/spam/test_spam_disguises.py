import random
from email import message_from_bytes
from email.message import EmailMessage
from string import ascii_lowercase

import pytest

import fuzzyhash as fh
from benchmarks.disguises import DISGUISES, as_mail
from fuzzyhash.spam.disguises import undisguised
from fuzzyhash.spam.reading import read

SPAM = (
    "Your address was drawn in our yearly sweepstake, and a prize of two million dollars is being "
    "held in your name. To release the money, send your date of birth, a copy of your passport and "
    "a small handling fee to our claims agent before the end of this week."
)
RUSSIAN_SPAM = "Ваш адрес выиграл главный приз нашей лотереи, срочно пришлите копию паспорта агенту"
BANNERS = [
    "CAUTION: This email originated from outside of the organization. Do not click links or open\n"
    "attachments unless you recognize the sender and know the content is safe.",
    "ACHTUNG: Diese Nachricht stammt von einem fremden Absender. Öffnen Sie keine Anhänge und "
    "klicken Sie auf keine Verweise, wenn Sie ihn nicht kennen.",
]
CHANCE = random.Random(0)
FILLER = ["".join(CHANCE.choices(ascii_lowercase, k=6)) for _ in range(4000)]


@pytest.fixture(scope="module", params=[0, 1000], ids="{} ham".format)
def trained(request, tmp_path_factory):
    chance = random.Random(1)
    with fh.SpamFilter(tmp_path_factory.mktemp("spam") / "db") as spam_filter:
        hams = (" ".join(chance.choices(FILLER, k=20)) for _ in range(request.param))
        spam_filter.learn_many(enumerate(hams), "ham")
        spam_filter.learn_many({"prize": as_mail(SPAM), "приз": RUSSIAN_SPAM}, "spam")
        yield spam_filter


@pytest.fixture
def spam_filter(trained):
    yield trained
    trained.forget(id="new")


def seen(page):
    return read(as_mail(page, "html")).message.body.text


def wrapped(text, subject="[SPAM] Hello", disposition="attachment"):
    note = EmailMessage()
    note["From"], note["Subject"] = "filter@example.com", subject
    note.set_content("The filter on this server took the attached message for junk. " + BANNERS[1])
    note.add_attachment(message_from_bytes(as_mail(text)), disposition=disposition)
    return bytes(note)


@pytest.mark.parametrize("name", DISGUISES)
def test_a_learned_spam_is_known_in_disguise(trained, name):
    result = trained.check(DISGUISES[name](SPAM, FILLER, random.Random(2)))
    assert result and result.match == "prize"


@pytest.mark.parametrize("name", [name for name in DISGUISES if "words" not in name][:-1])
def test_a_spam_that_was_learned_in_disguise(tmp_path, name):
    with fh.SpamFilter(tmp_path / "db") as spam_filter:
        spam_filter.learn(DISGUISES[name](SPAM, FILLER, random.Random(3)), "spam")
        assert spam_filter.check(SPAM).score == 1


def test_russian_spam_with_latin_twins(trained):
    result = trained.check(RUSSIAN_SPAM.translate(str.maketrans("аеорс", "aeopc")))
    assert result == ("spam", 1, "приз")


@pytest.mark.parametrize(
    "text",
    [
        "Привет! Завтра в оперу, а потом к сестре. Оса у окна, сор на ковре. Пришли PDF.",
        "Привіт! Я і моя сестра їдемо до Києва.",
        "Καλημέρα, ο ΝΟΜΟΣ και το ΟΝΟΜΑ είναι στο PDF.",
        "Grüße aus der Straße, på sø, w Łodzi. 明日は会議です。",
    ],
)
def test_honest_text_is_left_as_it_is(trained, text):
    assert undisguised(text) == text
    assert trained.check(text) == ("clean", 0, None)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Strаße und Grüße", "Straße und Grüße"),
        ("free \u202eyenom\u202c now", "free money now"),
        ("f\u0336r\u0336e\u0336e\u0336 ｍｏｎｅｙ", "free money"),
        ("fr\U000e0041ee\u3164mo\x01ney", "free money"),
    ],
)
def test_other_disguises(written, plain):
    assert undisguised(written) == plain


@pytest.mark.parametrize(
    "page",
    [
        '<div style="font-size:0">no <b style="font-size:2em">no</b><p style="font-size:14px">yes',
        '<body bgcolor="#000" text="white">yes <font color="#010101">no</font>',
        '<div style="background:url(a.png)"><span style="color:white">yes</span></div>',
        '<p style="color:rgba(0,0,0,0)">no</p><p style="color:hsl(0 0% 99%)">no</p>yes',
        '<p style="position:absolute;left:-9999px">no</p><p style="font:0/0 a">no</p>yes',
        '<p style="height:0;overflow:hidden">no</p><p style="height:0">yes</p>',
        "<style>#a{display:block} p{DISPLAY:/**/none}</style><p id=a>yes<p>no",
        '<style>p{opacity:0!important}</style><p style="opacity:1">no</p>yes',
        "<style>@media print{p{display:none}} @media screen{b{display:none}}</style><p>yes<b>no",
        "<style>p:nonsense(,{color:white} }{</style><p>yes",
        f'<p style="color:{"(" * 5000}">yes',
    ],
    ids=range(11),
)
def test_what_styles_hide(page):
    assert seen(f"<p>top</p>{page}" if "<body" not in page else page).split()[-1:] == ["yes"]
    assert "no" not in seen(page)


@pytest.mark.parametrize(
    "reply",
    [
        as_mail(f"Is this real?\n\n> {SPAM}"),
        as_mail(f"On Monday, Ann wrote:\n> {SPAM}\n\nDo not answer it, it is a fraud."),
        as_mail(f"Do not answer it.\n\n-----Original Message-----\nFrom: b@example.com\n\n{SPAM}"),
        as_mail(f"<p>Do not answer it, Ann.</p><blockquote>{SPAM}</blockquote>", "html"),
        wrapped(SPAM, subject="Fwd: is this real?"),
    ],
    ids=range(5),
)
def test_a_reply_that_quotes_a_spam(trained, reply):
    assert trained.check(reply).verdict == "clean"


def test_a_spam_that_poses_as_a_reply(spam_filter):
    text = "Dear {}, here are the pills that you asked about last week\n\n> " + " ".join(
        FILLER[:60]
    )
    spam_filter.learn(text.format("Ann"), "spam", id="new")
    assert spam_filter.check(text.format("Bob")).score > 0.8


@pytest.mark.parametrize("disposition", ["attachment", "inline"])
def test_the_attached_message_is_learned_and_not_the_note(spam_filter, disposition):
    spam = "Replica watches of the finest brands, shipped to your door overnight"
    assert spam_filter.learn(wrapped(spam, disposition=disposition), "spam", id="new") == (1, 0, 0)
    assert (
        spam_filter.check(as_mail(spam)) == spam_filter.check(wrapped(spam)) == ("spam", 1, "new")
    )
    assert spam_filter.check(wrapped("The water is off on Saturday morning")).verdict == "clean"
    assert spam_filter.forget(wrapped(spam)) == 1


@pytest.mark.parametrize("banner", BANNERS, ids=["English", "German"])
@pytest.mark.parametrize("layout", ["{}\n\n{}", "<div>{}</div><p>{}</p>"], ids=["plain", "html"])
def test_a_shared_banner_is_no_evidence(spam_filter, banner, layout):
    def delivered(text):
        return as_mail(layout.format(banner, text), "html" if "<" in layout else "plain")

    spam = "Cheap replica watches, shipped to your door overnight"
    spam_filter.learn(delivered(spam), "spam", id="new")
    for ham in ("Are we still on for lunch on Friday?", " ".join(FILLER[:300])):
        assert spam_filter.check(delivered(ham)).verdict == "clean"
    assert spam_filter.check(delivered(spam + " today"))


def test_a_shared_disclaimer_is_not_a_spam_amid_filler(spam_filter):
    disclaimer = " ".join(f"legal{number}" for number in range(100))
    spam_filter.learn(f"Cheap replica watches, shipped overnight\n{disclaimer}", "spam", id="new")
    assert spam_filter.check(" ".join(FILLER[:400]) + f"\n{disclaimer}").verdict == "clean"
