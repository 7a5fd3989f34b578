"""Patterns for the currency beside an amount, in lower case. Currencies are never converted."""

from uplift_core.reading.names import vocabulary

COMMON = (
    r"(?:(?:us|au|ca|nz|hk|[racs])?\p{Sc}|usd|euros?|eur|gbp|chf|jpy|cny|inr|aud|cad|nzd|sek|nok"
    r"|dkk|pln|czk|huf|brl|mxn|zar|kr\.?|zł|kč|fr\.|rs\.?|руб\.?|円|元)"
)
ISO_CODES = vocabulary(
    "aed afn all amd ang aoa ars awg azn bam bbd bdt bgn bhd bif bmd bnd bob bsd btn bwp byn bzd"
    " cdf clp cop crc cup cve djf dop dzd egp ern etb fjd fkp gel ghs gip gmd gnf gtq gyd hkd hnl"
    " hrk htg idr ils iqd irr isk jmd jod kes kgs khr kmf kpw krw kwd kyd kzt lak lbp lkr lrd lsl"
    " lyd mad mdl mga mkd mmk mnt mop mru mur mvr mwk myr mzn nad ngn nio npr omr pab pen pgk php"
    " pkr pyg qar ron rsd rub rwf sar sbd scr sdg sgd shp sle sos srd ssp stn syp szl thb tjs tmt"
    " tnd top try ttd twd tzs uah ugx uyu uzs ves vnd vuv wst xaf xcd xof xpf yer zmw zwl"
)
# Excel writes ? for a symbol that the file's encoding lacks.
LOCAL_SIGNS = vocabulary(
    r"[a-z]{1,3}\p{Sc} \p{Sc}[a-z]{1,2} \?+ [gklpqr] rm rmb rp s/ b/ bs bs\.[fs] gs ft fr sfr lei"
    r" lek lekë kn km tl zl kc din f?\s?cfa [ktu]sh br dhs? da dt nkr dkr skr đ р лв грн дин ден"
    r" рсд тг сом сум 원 บาท रु ש\x22ח \p{Arabic}\.\p{Arabic}{1,2} ریال ريال"
)
# Many of these could start a code, as in R12 or TOP10.
OTHER = rf"(?:(?:{'|'.join(sorted(ISO_CODES | LOCAL_SIGNS))})\.?)"
ANY = f"(?:{COMMON}|{OTHER})"
