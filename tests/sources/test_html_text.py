import pytest

from fuzzyhash.sources.documents.html import main_text, visible_text_and_links


def words(page):
    return visible_text_and_links(page)[0].split()


def test_blocks_separate_words_and_inline_elements_do_not():
    page = "a<p>b</p>c<br>d<table><tr><td>e<td>f</table><ul><li>g<li>h<b>i</b><!-- x -->j</ul>k"
    assert words(page) == ["a", "b", "c", "d", "e", "f", "g", "hij", "k"]


def test_what_is_not_shown_is_left_out():
    page = """<title>no</title><style>no</style><p>caf&eacute;<script>no</script>
        <i hidden>no<i hidden>no</i></i><span style="color:red; DISPLAY : none">no</span>
        <a style href=" https://example.com/a ">yes</a> <a href="#top">up</a> <a href>x</a>
        <div hidden><a href="https://example.com/no">no</a></div>"""
    assert words(page) == ["café", "yes", "up", "x"]
    assert visible_text_and_links(page)[1] == ["https://example.com/a"]


def test_main_text_leaves_out_the_site_but_keeps_the_articles_own_header():
    page = """<header>site</header><nav>menu</nav><div role=navigation>menu</div><aside>ads</aside>
        <article><header>Title</header><p>story</p><footer>share</footer></article>
        <footer>legal</footer>"""
    assert main_text(page) == "Title\nstory"
    assert main_text("<div>cookies</div><main>story</main>") == "story"
    assert main_text("<main></main><div>story</div>") == "story"


@pytest.mark.parametrize(
    ("declaration", "encoding"),
    [
        ('<meta charset="KOI8-R">', "koi8-r"),
        ('<meta http-equiv=Content-Type content="text/html; charset=windows-1251">', "cp1251"),
        ('<?xml version="1.0" encoding="iso-8859-5"?>', "iso-8859-5"),
        ('<meta charset="koi8-r">', "utf-16"),  # a byte order mark outranks a declaration
        ('<meta charset="utf-16">', "utf-8"),
        ('<meta charset="no-such">', "utf-8"),
        ("", "utf-8"),
    ],
)
def test_charsets(declaration, encoding):
    assert main_text(f"{declaration}<p>Добрый день".encode(encoding)) == "Добрый день"


@pytest.mark.parametrize("opening", ["<div>", "<ul><li>", "<table><tr><td>", "<p><b id={}>"])
def test_deep_nesting_loses_no_text(opening):
    page = "".join(opening.format(depth) + "x" for depth in range(20_000))
    assert main_text(page).count("x") == 20_000


@pytest.mark.parametrize("page", ["", b"", "<frameset></frameset>", "<!-- unclosed", "<script>a"])
def test_pages_without_text(page):
    assert main_text(page) == ""
    assert visible_text_and_links(page) == ("", [])


STORY = "story " * 60


@pytest.mark.parametrize(
    "markup",
    [
        "<section hidden=until-found>{}</section>",
        "<div role=tabpanel style='display:none'>{}</div>",
        "<div><template shadowrootmode=open><template>no</template><p>{}</template></div>",
        "<iframe srcdoc='<p>{}<script>no</script>'></iframe>",
        "<template id=B:0></template></main><div hidden id=S:0>{}</div><main hidden>",
        "<template id=B:0></template></main><div hidden id=S:0><template id=P:1></template></div>"
        "<div hidden id=S:1>{}</div>",
    ],
)
def test_what_only_a_browser_shows_counts_in_a_page_but_not_in_mail(markup):
    page = f"<main><p>start</p>{markup.format('story')}</main>"
    assert main_text(page) == "start\nstory"
    assert words(page) == ["start"]


def test_a_streamed_part_replaces_its_placeholder():
    page = "<p>a</p><!--$?--><template id=B:0></template>Loading<!--/$-->c<p hidden id=S:0>b</p>"
    assert main_text(page) == "a\nb\nc"


def test_noscript_counts_unless_it_is_a_notice():
    assert main_text("<p>start<noscript>Please enable JavaScript.</noscript>") == "start"
    assert main_text(f"<p>start</p><noscript>{STORY}</noscript>") == f"start\n{STORY.strip()}"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<main>one</main><main>two</main>", "one two"),
        ("<article>one</article><article>two</article>", "one two"),
        ("<main>one</main><article>a longer one</article>", "one a longer one"),
        ("<main>a longer one</main><article>teaser</article>", "a longer one"),
        ("<article>by<main>one</main></article>", "one"),
        ("<header>site<nav>menu<main>one</main>", "one"),
    ],
)
def test_landmarks_that_are_repeated_misplaced_or_unclosed(page, expected):
    assert main_text(page).split() == expected.split()
