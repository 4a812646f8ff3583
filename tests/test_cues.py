from vaultmem import cues


def test_every_language_has_every_cue_and_each_compiles():
    english = cues.load("en")
    for language in cues.LANGUAGES:
        data = cues.load(language)

        assert data["cues"].keys() == english["cues"].keys()
        assert data["phrases"].keys() == english["phrases"].keys()
        assert [name for name in data["cues"] if cues.of_language(language)[name].find("")] == []


def test_what_is_quoted_is_blanked_in_place():
    assert cues.plain('İt Says "Always" or `never`') == "it says `xxxxxx` or `xxxxx`"
