"""Common surnames among the guests of a hotel in central Europe."""

_WRITTEN = """
    Müller, Schmidt, Schneider, Fischer, Weber, Meyer, Wagner, Becker, Schulz, Hoffmann,
    Schäfer, Koch, Bauer, Richter, Klein, Wolf, Schröder, Neumann, Schwarz, Zimmermann, Braun,
    Krüger, Hofmann, Hartmann, Lange, Werner, Krause, Lehmann, Köhler, Herrmann, König, Huber,
    Kaiser, Fuchs, Meier, Schmid, Keller, Baumann, Bachmann, Brunner, Gerber, Frei, Moser,
    Steiner, Widmer, Gruber, Pichler, Berger, Weiß, Jäger, Smith, Jones, Taylor, Brown,
    Williams, Wilson, Johnson, Davies, Robinson, Wright, Thompson, Evans, Walker, White,
    Roberts, Green, Hall, Wood, Jackson, Clarke, Miller, Davis, Anderson, Harris, Lewis, Murphy,
    Kelly, O'Brien, McDonald, Campbell, Martin, Bernard, Dubois, Robert, Petit, Durand, Leroy,
    Moreau, Simon, Laurent, Lefèvre, Fournier, Girard, Favre, Rossi, Russo, Ferrari, Esposito,
    Bianchi, Romano, Colombo, Ricci, Marino, Greco, De Luca, García, Fernández, González,
    Rodríguez, López, Martínez, Sánchez, Pérez, Silva, Santos, Ferreira, Pereira, Costa,
    de Jong, Jansen, de Vries, van der Berg, Bakker, Peeters, Nielsen, Hansen, Sørensen,
    Andersson, Johansson, Virtanen, Nowak, Kowalski, Novák, Dvořák, Horváth, Nagy, Popescu,
    Petrović, Yilmaz, Kaya, Öztürk, Wang, Li, Chen, Kim, Nguyen, Sato, Patel, Singh, Khan
"""
SURNAMES = [surname.strip() for surname in _WRITTEN.split(",")]
