"""Ireland's counties, Dublin's postal districts and the Eircode routing keys.

The keys and their names are those of the Central Statistics Office (CC BY 4.0).
"""

# fmt: off
COUNTIES = (
    "Carlow", "Cavan", "Clare", "Cork", "Donegal", "Dublin", "Galway", "Kerry", "Kildare", "Kilkenny",
    "Laois", "Leitrim", "Limerick", "Longford", "Louth", "Mayo", "Meath", "Monaghan", "Offaly", "Roscommon",
    "Sligo", "Tipperary", "Waterford", "Westmeath", "Wexford", "Wicklow",
)

_TOWN_KEYS = {
    "A41": "Ballyboughal", "A42": "Garristown", "A45": "Oldtown", "A63": "Greystones", "A67": "Wicklow",
    "A75": "Castleblaney", "A81": "Carrickmacross", "A82": "Kells", "A83": "Enfield", "A84": "Ashbourne",
    "A85": "Dunshaughlin", "A86": "Dunboyne", "A91": "Dundalk", "A92": "Drogheda", "A94": "Blackrock",
    "A96": "Glenageary", "A98": "Bray", "C15": "Navan", "E21": "Cahir", "E25": "Cashel",
    "E32": "Carrick-on-Suir", "E34": "Tipperary", "E41": "Thurles", "E45": "Nenagh", "E53": "Roscrea",
    "E91": "Clonmel", "F12": "Claremorris", "F23": "Castlebar", "F26": "Ballina", "F28": "Westport",
    "F31": "Ballinrobe", "F35": "Ballyhaunis", "F42": "Roscommon", "F45": "Castlerea", "F52": "Boyle",
    "F56": "Ballymote", "F91": "Sligo", "F92": "Letterkenny", "F93": "Lifford", "F94": "Donegal",
    "H12": "Cavan", "H14": "Belturbet", "H16": "Cootehill", "H18": "Monaghan", "H23": "Clones",
    "H53": "Ballinasloe", "H54": "Tuam", "H62": "Loughrea", "H65": "Athenry", "H71": "Clifden",
    "H91": "Galway", "K32": "Balbriggan", "K34": "Skerries", "K36": "Malahide", "K45": "Lusk",
    "K56": "Rush", "K67": "Swords", "K78": "Lucan", "N37": "Athlone", "N39": "Longford",
    "N41": "Carrick-on-Shannon", "N91": "Mullingar", "P12": "Macroom", "P14": "Crookstown",
    "P17": "Kinsale", "P24": "Cobh", "P25": "Midleton", "P31": "Ballincollig", "P32": "Rylane",
    "P36": "Youghal", "P43": "Carrigaline", "P47": "Dunmanway", "P51": "Mallow", "P56": "Charleville",
    "P61": "Fermoy", "P67": "Mitchelstown", "P72": "Bandon", "P75": "Bantry", "P81": "Skibbereen",
    "P85": "Clonakilty", "R14": "Athy", "R21": "Mhuine Bheag", "R32": "Portlaoise", "R35": "Tullamore",
    "R42": "Birr", "R45": "Edenderry", "R51": "Kildare", "R56": "Curragh", "R93": "Carlow",
    "R95": "Kilkenny", "T12": "Cork Southside", "T23": "Cork Northside", "T34": "Carrignavar",
    "T45": "Glanmire", "T56": "Watergrasshill", "V14": "Shannon", "V15": "Kilrush", "V23": "Caherciveen",
    "V31": "Listowel", "V35": "Kilmallock", "V42": "Newcastle West", "V92": "Tralee", "V93": "Killarney",
    "V94": "Limerick", "V95": "Ennis", "W12": "Newbridge", "W23": "Celbridge", "W34": "Monasterevin",
    "W91": "Naas", "X35": "Dungarvan", "X42": "Kilmacthomas", "X91": "Waterford", "Y14": "Arklow",
    "Y21": "Enniscorthy", "Y25": "Gorey", "Y34": "New Ross", "Y35": "Wexford",
}
# fmt: on

DUBLIN_DISTRICTS = (*(str(number) for number in (*range(1, 19), 20, 22, 24)), "6W")

DISTRICT_OF_KEY = {f"D{district:0>2}": district for district in DUBLIN_DISTRICTS}

ROUTING_KEYS = dict(
    sorted((_TOWN_KEYS | {key: f"Dublin {district}" for key, district in DISTRICT_OF_KEY.items()}).items())
)
