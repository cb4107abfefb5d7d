import random
import sqlite3
from contextlib import closing
from email.message import EmailMessage
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean
from string import ascii_lowercase

import pytest

import fuzzyhash as fh
from benchmarks.suites.spam import cut, measure, read_spamassassin
from fuzzyhash.sources.documents.mail import Body
from fuzzyhash.spam.file import BUCKET_DEPTH, Counts
from fuzzyhash.spam.score import indicator
from fuzzyhash.spam.shingles import shingles_of

OFFER = """Dear {},

Your address was drawn in our sweepstake, and a prize is being held in your name. To release
the money, send your date of birth and a handling fee of £45 before the end of the week."""
FOOTER = """You get this because you joined the allotments mailing list. To unsubscribe or to
change your options, write to the secretary or visit https://lists.example.com/allotments"""


@pytest.fixture
def spam_filter(tmp_path):
    with fh.SpamFilter(tmp_path / "spam.db") as opened:
        yield opened


def mail(text, sender="a@example.com", attachment=None, **options):
    message = EmailMessage()
    message["From"], message["Subject"] = sender, f"News from {sender}"
    message.set_content(text, **options)
    if attachment:
        message.add_attachment(attachment, maintype="application", subtype="pdf")
    return bytes(message)


def invent(chance, count, prefix="w", vocabulary=100_000):
    return " ".join(f"{prefix}{chance.randrange(vocabulary)}" for _ in range(count))


@pytest.mark.parametrize("text", ["", f"-- \n{FOOTER}", "Please see the attached file."])
def test_attachments_alone_match_nothing(spam_filter, text):
    assert spam_filter.learn(mail(text, attachment=b"one"), "spam") == (0, 0, 1)
    assert spam_filter.check(mail(text, attachment=b"two")) == ("unknown", 0, None)


@pytest.mark.parametrize(("form", "subtype"), [("{}", "plain"), ('<a href="{}"><img></a>', "html")])
def test_a_lone_link(spam_filter, form, subtype):
    def linking(target):
        return mail(form.format(target), subtype=subtype)

    spam_filter.learn(linking("https://www.example.com/shop/offers/1"), "spam", id="link")
    assert spam_filter.check(linking("https://www.example.com/shop/offers/1")) == (
        "spam",
        1,
        "link",
    )
    for elsewhere in ("https://www.example.com/shop/offers/2", "https://other.example.com/"):
        assert spam_filter.check(linking(elsewhere)).verdict == "clean"


@pytest.mark.parametrize("cte", ["base64", "quoted-printable"])
@pytest.mark.parametrize("subtype", ["plain", "html"])
def test_a_spam_sent_again_in_another_form(spam_filter, cte, subtype):
    spam_filter.learn(mail(OFFER.format("Ann")), "spam", id=7)
    text = OFFER.format("Mr Okafor")
    if subtype == "html":
        text = "<p>" + text.replace("\n\n", "<p>").replace("prize", "p<b>ri</b><!-- x -->ze")
    result = spam_filter.check(mail(text, "b@example.com", cte=cte, subtype=subtype))
    assert result and result.match == 7 and result.score > 0.7


@pytest.mark.parametrize("rule", ["", "-- \n", "_" * 40 + "\n"])
@pytest.mark.parametrize("ham", ["Thanks!", "The water is off on Saturday."])
@pytest.mark.parametrize("spam", ["Buy!", "Buy cheap watches here today"])
def test_a_shared_footer_with_no_ham_learned(spam_filter, spam, ham, rule):
    spam, ham = (mail(f"{text}\n\n{rule}{FOOTER}") for text in (spam, ham))
    spam_filter.learn(spam, "spam")
    assert spam_filter.check(ham).verdict == "clean"
    assert spam_filter.check(spam).verdict == "spam"


@pytest.mark.parametrize("step", [1, -1])
def test_ham_teaches_boilerplate_in_either_order(spam_filter, step):
    boilerplate = invent(random.Random(0), 100)
    spam, ham, reply = (f"{text} {boilerplate}" for text in ("Buy this", "Hello all", "Me too"))
    for message, label in [(spam, "spam"), (ham, "ham")][::step]:
        spam_filter.learn(message, label, id=label)
    assert spam_filter.check(reply) == ("clean", 0, None)
    assert spam_filter.check(spam) == ("spam", 1, "spam")
    assert spam_filter.forget(ham) == 1
    assert spam_filter.check(reply).verdict == "spam"


def test_the_match_is_the_closest_by_brute_force(spam_filter):
    chance = random.Random(1)
    # The opening fills its buckets past the depth to which they are read.
    opening = invent(chance, 60)
    spams = [f"{opening} {invent(chance, 40, vocabulary=300)}" for _ in range(8 * BUCKET_DEPTH)]
    spam_filter.learn_many(enumerate(spams), "spam")
    known = [set(pairwise(spam.split())) for spam in spams]
    for spam in spams[::10]:
        edited = [word if chance.random() < 0.9 else invent(chance, 1) for word in spam.split()]
        ours = set(pairwise(edited))
        similarities = [len(ours & theirs) / len(ours | theirs) for theirs in known]
        result = spam_filter.check(" ".join(edited))
        assert result.match == similarities.index(max(similarities))
        assert result.score == pytest.approx(max(similarities), abs=0.07)


def sentences(chance, words, count, length=30):
    return [" ".join(chance.choices(words, k=length)) for _ in range(count)]


def test_wording_counts_only_in_a_language_that_ham_knows(spam_filter):
    chance = random.Random(2)
    everyday, selling, working, foreign = (
        ["".join(chance.choices(ascii_lowercase, k=7)) for _ in range(200)] for _ in range(4)
    )
    spams = sentences(chance, everyday + selling, 300) + sentences(chance, foreign, 100)
    spam_filter.learn_many(enumerate(spams), "spam")
    spam_filter.learn_many(enumerate(sentences(chance, everyday + working, 1000)), "ham")
    for words, verdict in [(selling, "spam"), (working, "clean")]:
        why = spam_filter.explain(" ".join(everyday[:20] + words[:25]))
        assert why.result.verdict == verdict and why.measures["resemblance"] < 0.05
        assert any(word in why.phrases[0].text for word in words[:25])
    spam_filter.learn_many(enumerate(sentences(chance, foreign, 3, length=60)), "ham")
    assert spam_filter.check(" ".join(foreign[:45])).verdict == "clean"
    assert spam_filter.check(" ".join(everyday[:3] + selling[:2])).score < 0.05


def test_wording_is_robinsons_indicator():
    totals, tokens = (
        Counts(200, 400),
        [Counts(20, 0), Counts(30, 2), Counts(0, 9), Counts(5, 9), Counts(1, 0)],
    )
    chances = [(0.075 + 20) / 20.15, (0.075 + 32 * 0.15 / 0.1575) / 32.15, 0.075 / 9.15]
    chances += [0.5] * 17 + [0.05] * 2
    p = 1 - geometric_mean(1 - each for each in chances)
    q = 1 - geometric_mean(chances)
    assert indicator(tokens, totals) == pytest.approx((p - q) / (p + q))


def test_forgetting_takes_back_every_count(spam_filter, tmp_path):
    def dump():
        with closing(sqlite3.connect(tmp_path / "spam.db")) as connection:
            return list(connection.iterdump())

    links = "".join(f'<a href="https://example.com/{number}">more</a> ' for number in range(6))
    newsletter = mail(OFFER.format("reader") + links, subtype="html")
    spam_filter.learn(mail(OFFER.format("Ann")), "spam")
    before = dump()
    spam_filter.learn(newsletter, "ham")
    spam_filter.learn(newsletter, "spam")
    assert """INSERT INTO "totals" VALUES('newsletter',1);""" in dump()
    assert spam_filter.check(newsletter) == ("clean", 0, None)
    assert spam_filter.forget(newsletter) == 2
    assert dump() == before


def test_the_work_of_a_check_does_not_grow_with_common_shingles(spam_filter):
    chance = random.Random(3)
    common = invent(chance, 30)

    def steps_after_learning(count):
        spam_filter.learn_many(
            enumerate(f"{common} a{chance.random()}" for _ in range(count)), "spam"
        )
        steps = []
        connection = spam_filter._open().database.connection
        connection.set_progress_handler(lambda: steps.append(1), 100)
        assert spam_filter.check(common)
        connection.set_progress_handler(None, 0)
        return len(steps)

    few = steps_after_learning(100)
    assert 0 < steps_after_learning(3000) < 1.1 * few


def test_learning_twice_and_forgetting(spam_filter, tmp_path):
    first, second = OFFER.format("Ann"), "Cheap watches, shipped to you overnight"
    odd_name = "caf\udce9'; --"
    assert spam_filter.learn_many({odd_name: first, 2: second, "2": mail(second)}, "spam") == (
        2,
        1,
        0,
    )
    assert spam_filter.check(first).match == odd_name
    assert spam_filter.forget(id="2") == 0
    assert spam_filter.forget(id=2) == spam_filter.forget(mail(first)) == 1
    assert spam_filter.counts == {"spam": 0, "ham": 0}
    assert spam_filter.check(first) == ("clean", 0, None)
    with closing(sqlite3.connect(tmp_path / "spam.db")) as connection:
        assert connection.execute("SELECT count(*) FROM spam").fetchone() == (0,)


def test_the_threshold_falls_with_ham_and_can_be_given(spam_filter):
    spam_filter.learn(OFFER.format("Ann"), "spam")
    assert spam_filter.threshold == 0.3
    assert not spam_filter.check(OFFER.format("Bob"), threshold=1)
    spam_filter.learn_many(((None, f"note {n} of mine") for n in range(1200)), "ham")
    assert spam_filter.threshold == 0.13


def test_the_file_holds_no_text(spam_filter, tmp_path):
    spam_filter.learn(mail(OFFER.format("Ann") + " https://example.com/claim"), "spam")
    spam_filter.close()
    stored = (tmp_path / "spam.db").read_bytes()
    assert not any(word in stored for word in (b"sweepstake", b"example", b"claim", b"News"))


def test_slips(spam_filter, tmp_path):
    with pytest.raises(fh.StorageError, match="there is no spam filter"):
        spam_filter.check("some words to be judged")
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(fh.OptionError, match="'spam' or 'ham'"):
        spam_filter.learn("text", True)
    with pytest.raises(fh.InputTypeError, match="read_bytes"):
        spam_filter.learn(Path("message.eml"), "spam")
    with pytest.raises(fh.InputTypeError, match="enumerate"):
        spam_filter.learn_many(["ab"], "spam")
    with pytest.raises(fh.OptionError, match="threshold"):
        spam_filter.check("text", threshold=30)
    with pytest.raises(fh.OptionError, match="either"):
        spam_filter.forget()
    assert spam_filter.learn("a lone \ud800 surrogate in http://x/\ud800 text", "spam").new == 1
    spam_filter.close()
    with pytest.raises(fh.StorageError, match="closed"):
        spam_filter.check("text")


def test_catch_rate_on_real_mail(outside):
    rates = measure(cut(read_spamassassin(outside("data/spamassassin.tar.xz"))))
    assert rates.false_alarms == 0
    assert rates.caught >= 0.65
    assert rates.caught_at_best >= 0.79


def test_a_link_is_lowered_as_in_unicode_14():
    def shingles(path):
        return shingles_of(Body("", [f"http://a.example/{path}"]))

    assert shingles("É") == shingles("é")
    assert shingles("\ua7cb") != shingles("\u0264")  # a capital since Unicode 16
