def test_every_request_needs_the_token_of_this_run(shop, viewer, start_viewer):
    memory = shop.remember("Orders live in PostgreSQL")
    other_run = start_viewer(shop)
    stale = f"vaultmem-{viewer.port}={other_run.token}"

    for path in ["/", f"/memories/{memory['id']}", "/static/viewer.css", "/nowhere"]:
        for answer in [
            viewer.ask(path, cookie=False),
            viewer.ask(path, Cookie=stale),
            viewer.ask(f"{path}?token={other_run.token}", cookie=False),
            viewer.ask(f"{path}?token=%E7%A7%98%FF", cookie=False),
        ]:
            assert answer.status == 403
            assert "PostgreSQL" not in answer.text and "Set-Cookie" not in answer.headers
    assert viewer.ask(f"/memories/{memory['id']}/forget", {}, cookie=False).status == 403
    assert shop.texts() == ["Orders live in PostgreSQL"]


def test_the_printed_url_sets_a_cookie_and_no_page_repeats_the_token(viewer):
    answer = viewer.ask(f"/?token={viewer.token}", cookie=False)

    cookie, *flags = answer.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(flags)
    assert viewer.token not in answer.text
    assert viewer.ask("/search", Cookie=cookie).status == 200


def test_a_foreign_host_or_origin_is_refused_even_with_the_token(shop, viewer):
    forget = f"/memories/{shop.remember('Orders live in PostgreSQL')['id']}/forget"

    for headers in [
        {"Host": "elsewhere.example"},
        {"Host": f"elsewhere.example:{viewer.port}"},
        {"Host": f"127.0.0.1.elsewhere.example:{viewer.port}"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": f"http://127.0.0.1:{viewer.port + 1}"},
        {"Origin": "null"},
    ]:
        assert viewer.ask(f"/?token={viewer.token}", **headers).status == 403, headers
        assert viewer.ask(forget, {}, **headers).status == 403, headers
    assert viewer.ask("/search?q=orders", Sec_Fetch_Site="same-site").status == 403
    assert viewer.ask(forget).status == 405
    assert shop.texts() == ["Orders live in PostgreSQL"]
    assert viewer.ask("/", Host=f"localhost:{viewer.port}").status == 200
    assert viewer.ask(forget, {}, Origin=viewer.origin).status == 303


def test_every_answer_carries_a_strict_policy_and_is_not_cached(viewer):
    for answer in [viewer.ask("/"), viewer.ask("/nowhere"), viewer.ask("/", cookie=False)]:
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert not any(word in policy for word in ("unsafe", "http", "data:", "*"))
        assert answer.headers["Cache-Control"] == "no-store"


def test_no_path_leaves_the_vault(shop, viewer):
    outside = shop.write(shop.vault.parent / "outside.md", "# The lighthouse keeper\n")
    (shop.vault / "memories/linked.md").symlink_to(outside)
    memory = shop.remember("Links\n[[../../outside]] ![[outside]] [file](../../outside.md)")

    names = ["../outside.md", "..%2F..%2Foutside.md", "..%5Coutside", outside, "linked", "%00"]
    for name in names:
        for path in ["/static/{}", "/memories/{}", "/memories/{}/edit", "/sessions/{}", "/?in={}"]:
            answer = viewer.ask(path.format(name))
            assert answer.status in (308, 400, 404), path.format(name)
            assert "lighthouse" not in answer.text
    assert viewer.ask("/static/../base.html").status == 404
    assert viewer.ask("/?in=c-..").status == 404
    assert "lighthouse" not in viewer.page(f"/memories/{memory['id']}")


def test_a_form_never_sends_the_reader_to_another_site(viewer):
    for back in [
        "//elsewhere.example",
        "/\\elsewhere.example",
        "/\t/x",
        "javascript:1",
        "/\r\na: b",
    ]:
        assert viewer.ask("/prefer", {"back": back}).headers["Location"] == "/"
